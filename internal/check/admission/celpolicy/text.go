package celpolicy

import (
	"strings"

	"github.com/google/cel-go/cel"
	"github.com/google/cel-go/common/types"
	"github.com/google/cel-go/common/types/ref"
	"github.com/google/cel-go/common/types/traits"
	"k8s.io/apimachinery/pkg/util/version"
	"k8s.io/apiserver/pkg/cel/environment"
)

// maxText is more than any expression can go on with: reading such a text costs more than a server allows.
const maxText = 16 << 20

// boundedText replaces the functions whose result can be the product of their arguments' sizes.
// A server counts their cost only once they have returned.
func boundedText() environment.VersionedOptions {
	text, texts := cel.StringType, cel.ListType(cel.StringType)
	return environment.VersionedOptions{IntroducedVersion: version.MajorMinor(1, 0), EnvOptions: []cel.EnvOption{
		cel.Function("replace",
			cel.MemberOverload("string_replace_string_string", []*cel.Type{text, text, text}, text,
				cel.FunctionBinding(replace)),
			cel.MemberOverload("string_replace_string_string_int", []*cel.Type{text, text, text, cel.IntType}, text,
				cel.FunctionBinding(replace))),
		cel.Function("join",
			cel.MemberOverload("list_join", []*cel.Type{texts}, text,
				cel.UnaryBinding(func(list ref.Val) ref.Val { return join(list, types.String("")) })),
			cel.MemberOverload("list_join_string", []*cel.Type{texts, text}, text, cel.BinaryBinding(join))),
	}}
}

func tooLong() ref.Val {
	return types.NewErr("the text would be longer than %d MiB", maxText>>20)
}

func replace(args ...ref.Val) ref.Val {
	text, old, replacement := args[0].Value().(string), args[1].Value().(string), args[2].Value().(string)
	count := strings.Count(text, old)
	if len(args) > 3 && args[3].(types.Int) >= 0 {
		count = min(count, int(args[3].(types.Int)))
	}
	if count*len(replacement) > maxText {
		return tooLong()
	}
	return types.String(strings.Replace(text, old, replacement, count))
}

func join(list, separator ref.Val) ref.Val {
	var items []string
	size, between := 0, separator.Value().(string)
	for i := list.(traits.Lister).Iterator(); i.HasNext() == types.True; {
		next := i.Next()
		item, isText := next.(types.String)
		if !isText {
			return types.NewErr("join: invalid input: %v", next)
		}
		if size += len(item) + len(between); size > maxText {
			return tooLong()
		}
		items = append(items, string(item))
	}
	return types.String(strings.Join(items, between))
}
