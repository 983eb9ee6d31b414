// Package webhook runs the policies of engines such as Gatekeeper on the request that a server would send to their
// webhook. They run in worker processes, so that none can take more than a worker's time and memory.
package webhook

import (
	"context"
	"errors"
	"strconv"
	"sync/atomic"

	admissionv1 "k8s.io/api/admission/v1"
	corev1 "k8s.io/api/core/v1"
	utiljson "k8s.io/apimachinery/pkg/util/json"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/worker"
)

// Request is what a policy judges.
type Request struct {
	Admission *admissionv1.AdmissionRequest
	// Namespace is nil for an object that is in none.
	Namespace *corev1.Namespace
	// Object and OldObject are those of Admission, decoded.
	Object, OldObject map[string]any `json:"-"`
	// Inventory holds the cluster's objects in the engine's own layout, if some policy looks them up.
	Inventory map[string]any `json:"-"`
}

// Program is a policy that a worker has compiled.
type Program interface {
	Judge(ctx context.Context, request *Request) (Verdict, error)
}

// Verdict is what one program says.
type Verdict struct {
	// IsSkipped is set if a condition or an exception kept the program from the request.
	IsSkipped  bool
	Violations []Violation
	// Passed counts the validations that held before the first violation.
	Passed           int
	AuditAnnotations map[string]string
	// Missing names an object that the program did not find, before it failed.
	Missing string
	// Stopped is set if the program passed a limit of its own, and says which.
	Stopped string
}

// Violation is one objection of a program.
type Violation struct {
	// Constraint names the part of the program that objects, if it has several.
	Constraint, Message string
	// Validation is -1 if none is the cause.
	Validation int
	// IsError is set if the validation could not be evaluated.
	IsError bool
}

// Problem is a mistake in one of the objects that a program is made from. Its path is a field of that object.
type Problem struct {
	// Object counts from the policy itself, which is 0.
	Object int
	finding.Finding
}

// Engine compiles and runs one product's policies. Source is what it compiles, and must pass through JSON.
type Engine[Source any] struct {
	compile worker.Job[worker.Key, []Problem]
	judge   worker.Job[question, []Verdict]
}

type question struct {
	Request   []byte
	Policies  []worker.Key
	Inventory *worker.Key
}

type compiled struct {
	program  Program
	problems []Problem
}

// NewEngine must be called as a package is initialized. Compile returns no program if the policy cannot run at all.
func NewEngine[Source any](name string, compile func(Source) (Program, []Problem)) Engine[Source] {
	open := func(policy worker.Key) (compiled, error) {
		return worker.Open(policy, func(source Source) (c compiled) {
			c.program, c.problems = compile(source)
			return c
		})
	}
	return Engine[Source]{
		compile: worker.NewJob("compile for "+name, worker.Usual, func(policy worker.Key) ([]Problem, error) {
			c, err := open(policy)
			return c.problems, err
		}),
		judge: worker.NewJob("judge for "+name, worker.Usual, func(q question) ([]Verdict, error) {
			return q.answer(open)
		}),
	}
}

func (q question) answer(open func(worker.Key) (compiled, error)) ([]Verdict, error) {
	request, err := q.decode()
	if err != nil {
		return nil, err
	}
	verdicts := make([]Verdict, len(q.Policies))
	for i, policy := range q.Policies {
		worker.Step(strconv.Itoa(i))
		c, err := open(policy)
		if err != nil {
			return nil, err
		}
		if verdicts[i], err = c.program.Judge(context.Background(), request); err != nil {
			return nil, err
		}
	}
	return verdicts, nil
}

func (q question) decode() (*Request, error) {
	request := &Request{}
	err := utiljson.Unmarshal(q.Request, request)
	if err == nil && request.Admission.Object.Raw != nil {
		err = utiljson.Unmarshal(request.Admission.Object.Raw, &request.Object)
	}
	if err == nil && request.Admission.OldObject.Raw != nil {
		err = utiljson.Unmarshal(request.Admission.OldObject.Raw, &request.OldObject)
	}
	if err == nil && q.Inventory != nil {
		request.Inventory, err = worker.Open(*q.Inventory, func(inventory map[string]any) map[string]any {
			return inventory
		})
	}
	return request, err
}

// Policy stands for a program outside the workers. It is safe for concurrent use.
type Policy struct {
	source *worker.Attachment
	// stopped spares every further request the wait for a limit.
	stopped atomic.Pointer[error]
}

// Compile returns a policy, which may be judged by only if the problems leave it something to run.
func (e Engine[Source]) Compile(source Source) (*Policy, []Problem) {
	p := &Policy{source: worker.Attach(source)}
	problems, err := e.compile.Do(p.source.Key, p.source)
	if err != nil {
		return p, []Problem{{Finding: finding.NewError(RuleUnstorable, finding.Field("spec"),
			"the policy cannot be compiled: "+err.Error(), "Make it simpler.")}}
	}
	return p, problems
}

// RuleUnstorable is the rule of a policy that its engine would refuse.
const RuleUnstorable = "policy/unstorable"

// StoppedError says which of the policies passed a limit.
type StoppedError struct {
	Index int
	error
}

// Judge returns each policy's verdict on an encoded [Request]. The inventory may be nil.
func (e Engine[Source]) Judge(request []byte, inventory *worker.Attachment, policies []*Policy) ([]Verdict, error) {
	q := question{Request: request}
	var attachments []*worker.Attachment
	for i, p := range policies {
		if limit := p.stopped.Load(); limit != nil {
			return nil, &StoppedError{i, *limit}
		}
		q.Policies, attachments = append(q.Policies, p.source.Key), append(attachments, p.source)
	}
	if inventory != nil {
		q.Inventory, attachments = &inventory.Key, append(attachments, inventory)
	}
	verdicts, err := e.judge.Do(q, attachments...)
	if limit, ok := errors.AsType[*worker.LimitError](err); ok {
		// A process that had no time to name its step leaves the blame to the first policy.
		i, _ := strconv.Atoi(limit.Step)
		return nil, policies[i].stop(i, limit)
	}
	for i, verdict := range verdicts {
		if verdict.Stopped != "" {
			return nil, policies[i].stop(i, errors.New(verdict.Stopped))
		}
	}
	return verdicts, err
}

func (p *Policy) stop(index int, limit error) error {
	p.stopped.Store(&limit)
	return &StoppedError{index, limit}
}
