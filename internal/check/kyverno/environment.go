package kyverno

import (
	"slices"
	"strings"
	"sync"

	"github.com/google/cel-go/cel"
	celast "github.com/google/cel-go/common/ast"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/ext"
	"github.com/kyverno/sdk/extensions/cel/compiler"
	"github.com/kyverno/sdk/extensions/cel/libs/gzip"
	"github.com/kyverno/sdk/extensions/cel/libs/hash"
	"github.com/kyverno/sdk/extensions/cel/libs/image"
	"github.com/kyverno/sdk/extensions/cel/libs/json"
	"github.com/kyverno/sdk/extensions/cel/libs/math"
	"github.com/kyverno/sdk/extensions/cel/libs/resource"
	"github.com/kyverno/sdk/extensions/cel/libs/time"
	"github.com/kyverno/sdk/extensions/cel/libs/transform"
	"github.com/kyverno/sdk/extensions/cel/libs/user"
	"github.com/kyverno/sdk/extensions/cel/libs/x509"
	"github.com/kyverno/sdk/extensions/cel/libs/yaml"
	apiservercel "k8s.io/apiserver/pkg/cel"
	"k8s.io/apiserver/pkg/cel/environment"
)

// environments holds, in a worker, the environment of the policies of each namespace.
// That of the cluster's has no name.
var environments sync.Map

// environmentFor returns what one policy compiles in, and the place to declare its variables.
func environmentFor(namespace string) (*cel.Env, *compiler.VariablesProvider, error) {
	build, _ := environments.LoadOrStore(namespace,
		sync.OnceValues(func() (*cel.Env, error) { return newEnvironment(namespace) }))
	shared, err := build.(func() (*cel.Env, error))()
	if err != nil {
		return nil, nil, err
	}
	variables := compiler.NewVariablesProvider(shared.CELTypeProvider())
	env, err := shared.Extend(cel.CustomTypeProvider(variables))
	return env, variables, err
}

func newEnvironment(namespace string) (*cel.Env, error) {
	base := environment.MustBaseEnvSet(environment.DefaultCompatibilityVersion()).StoredExpressionsEnv()
	declared, err := apiservercel.NewDeclTypeProvider(compiler.NamespaceType, compiler.RequestType).
		EnvOptions(base.CELTypeProvider())
	if err != nil {
		return nil, err
	}
	variables := []cel.EnvOption{
		cel.Variable(compiler.ObjectKey, cel.DynType),
		cel.Variable(compiler.OldObjectKey, cel.DynType),
		cel.Variable(compiler.RequestKey, compiler.RequestType.CelType()),
		cel.Variable(compiler.NamespaceObjectKey, compiler.NamespaceType.CelType()),
		cel.Variable(compiler.VariablesKey, compiler.VariablesType),
		cel.Variable(compiler.ExceptionsKey, cel.MapType(cel.StringType, cel.ListType(cel.StringType))),
	}
	libraries := []cel.EnvOption{
		ext.Bindings(), ext.Encoders(), ext.Math(), ext.Protos(), ext.Regex(),
		gzip.Lib(gzip.Latest()), hash.Lib(hash.Latest()), image.Lib(image.Latest()),
		json.Lib(&json.JsonImpl{}, json.Latest()), math.Lib(math.Latest()),
		resource.Lib(resource.Context{}, namespace, resource.Latest()), time.Lib(time.Latest()),
		transform.Lib(transform.Latest()), user.Lib(user.Latest()), x509.Lib(x509.Latest()),
		yaml.Lib(&yaml.YamlImpl{}, yaml.Latest()),
	}
	return base.Extend(slices.Concat(declared, variables, lenientOrValue(), libraries)...)
}

// lenientOrValue lets orValue take what is not optional, as it does in Kyverno.
func lenientOrValue() []cel.EnvOption {
	const name = "@lenientOrValue"
	expand := func(factory cel.MacroExprFactory, target celast.Expr, args []celast.Expr) (celast.Expr, *cel.Error) {
		return factory.NewCall(name, target, args[0]), nil
	}
	choose := func(value, otherwise ref.Val) ref.Val {
		optional, isOptional := value.(*types.Optional)
		switch {
		case !isOptional:
			return value
		case optional.HasValue():
			return optional.GetValue()
		}
		return otherwise
	}
	return []cel.EnvOption{
		cel.Macros(cel.ReceiverMacro("orValue", 1, expand)),
		cel.Function(name,
			cel.Overload(name, []*cel.Type{cel.DynType, cel.DynType}, cel.DynType, cel.BinaryBinding(choose))),
	}
}

// impureCalls says what each of Kyverno's functions needs that a run does not have. The key has the call's target,
// and the function in lower case, since Kyverno takes both spellings.
var impureCalls = map[string]string{
	"http.get": "the network", "http.post": "the network", "http.client": "the network",
	"image.getmetadata": "the network", "globalContext.get": "a live cluster", "resource.post": "a live cluster",
	"time.now": "the clock", "random": "chance", "random.random": "chance",
}

// impureCall returns the first such call in an expression that is parsed, and what it needs.
func impureCall(parsed *cel.Ast) (call, needs string) {
	for _, e := range celast.MatchDescendants(celast.NavigateAST(parsed.NativeRep()),
		celast.KindMatcher(celast.CallKind)) {
		target := ""
		if e.AsCall().IsMemberFunction() {
			target = e.AsCall().Target().AsIdent() + "."
		}
		if needs := impureCalls[target+strings.ToLower(e.AsCall().FunctionName())]; needs != "" {
			return target + e.AsCall().FunctionName(), needs
		}
	}
	return "", ""
}
