// Package object holds the Kubernetes objects that move through the pipeline,
// each with the way back to the input that made it.
package object

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"slices"
	"strings"
	"sync"

	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/yamlout"
)

// ID identifies an object within a cluster, whatever its API version.
type ID struct {
	Group, Kind, Namespace, Name string
}

// IDOf returns the identity of an object's content.
func IDOf(content map[string]any) ID {
	return ID{
		Group: GroupOf(Text(content, "apiVersion")), Kind: Text(content, "kind"),
		Namespace: Text(content, "metadata", "namespace"), Name: Text(content, "metadata", "name"),
	}
}

// GroupOf returns the group of an API version, which is empty for the core group.
func GroupOf(apiVersion string) string {
	if group, _, grouped := strings.Cut(apiVersion, "/"); grouped {
		return group
	}
	return ""
}

// String names the object for people, as in "Deployment ai/chat".
func (id ID) String() string {
	if id.Namespace == "" {
		return id.Kind + " " + id.Name
	}
	return id.Kind + " " + id.Namespace + "/" + id.Name
}

// Key names the object for programs, as in "apps/Deployment/ai/chat". It always has four parts.
func (id ID) Key() string {
	return id.Group + "/" + id.Kind + "/" + id.Namespace + "/" + id.Name
}

// Origin leads from a field of an object to the user's own line. A
// *document.Node is the origin of the object that it holds.
type Origin interface {
	Locate(path string) finding.Location
}

// Edited is the origin of an object that patches or components have changed.
type Edited interface {
	Origin
	// LastEdit counts the edits up to the last one that set the field at path. It is 0 if none did.
	LastEdit(path string) int
}

// Object is a Kubernetes object on its way to a cluster. Clusters share
// objects and their content, so neither changes once made.
type Object struct {
	ID
	*Body
	Origin Origin
	// Unit names the app or other unit that the object belongs to. It is empty for an object that apps share.
	Unit string
	// IsGenerated marks an object that one of precast's generators made.
	IsGenerated bool
	// Predicted marks an object that policies see and that is never deployed.
	Predicted bool
	// IsRelayed marks a predicted object that the user wrote, for a controller to apply. Every check sees it.
	IsRelayed bool
	// Advice replaces the general resolution when a policy refuses a change to the object.
	Advice string
}

// New returns an object that owns content from now on.
func New(content map[string]any, origin Origin) *Object {
	return &Object{ID: IDOf(content), Body: &Body{Content: content}, Origin: origin}
}

// IsOnlyForPolicies reports whether an object is a controller's own work, which no other check is about.
func (o *Object) IsOnlyForPolicies() bool {
	return o.Predicted && !o.IsRelayed
}

// With returns a copy of the object that has other content.
func (o *Object) With(content map[string]any) *Object {
	changed := *o
	changed.ID, changed.Body = IDOf(content), &Body{Content: content}
	return &changed
}

// Place puts findings about the object's fields at the lines that set those. A finding's
// Line, if it has one, counts from the start of the text that its field holds.
func (o *Object) Place(findings ...finding.Finding) finding.List {
	placed := slices.Clone(findings)
	for i := range placed {
		f := &placed[i]
		f.Message, f.About = o.String()+": "+f.Message, finding.Subject(o.ID)
		if text, hasLines := o.Origin.(textOrigin); hasLines {
			f.Location = text.LocateLine(f.Path, f.Line)
		} else if o.Origin != nil {
			f.Location = o.Origin.Locate(f.Path)
		}
	}
	return placed
}

// textOrigin is an origin that can tell apart the lines of a field's text.
type textOrigin interface {
	LocateLine(path string, line int) finding.Location
}

// Error returns an error about a field of the object, at the line that set it.
func (o *Object) Error(rule, path, message, resolution string) finding.Finding {
	return o.Place(finding.NewError(rule, finding.Field(path), message, resolution))[0]
}

// Warning is [Object.Error] for a finding that lets the run succeed.
func (o *Object) Warning(rule, path, message, resolution string) finding.Finding {
	f := o.Error(rule, path, message, resolution)
	f.Severity = finding.Warning
	return f
}

// Digest identifies content, for doing the work on equal objects once.
type Digest [sha256.Size]byte

// Body is an object's content, with what is computed from it on first use.
type Body struct {
	Content map[string]any

	once   sync.Once
	yaml   []byte
	digest Digest
}

// YAML returns the content as it is written to the output.
func (b *Body) YAML() []byte {
	b.once.Do(b.encode)
	return b.yaml
}

// Digest returns a hash of the content.
func (b *Body) Digest() Digest {
	b.once.Do(b.encode)
	return b.digest
}

// buffers lets each object's YAML be allocated once, at its own size.
var buffers = sync.Pool{New: func() any { return new([]byte) }}

func (b *Body) encode() {
	buffer := buffers.Get().(*[]byte)
	defer buffers.Put(buffer)
	*buffer = yamlout.Append((*buffer)[:0], b.Content)
	b.yaml = bytes.Clone(*buffer)
	b.digest = sha256.Sum256(b.yaml)
}

// applyOrder ranks the kinds that others depend on, so that applying a stream
// from the top works. Admission policies come last, so that they cannot block
// what they were rendered with.
var applyOrder = map[string]int{
	"Namespace": -9, "CustomResourceDefinition": -8, "ResourceQuota": -7, "LimitRange": -7, "PriorityClass": -7,
	"StorageClass": -7, "ServiceAccount": -6, "ClusterRole": -5, "Role": -5, "ClusterRoleBinding": -4,
	"RoleBinding": -4,
	"ConfigMap":   -3, "Secret": -3, "PersistentVolume": -2, "PersistentVolumeClaim": -2, "Service": -1,
	"ValidatingAdmissionPolicy": 1, "ValidatingAdmissionPolicyBinding": 2,
	"MutatingWebhookConfiguration": 3, "ValidatingWebhookConfiguration": 3,
}

// Compare orders objects as the output lists them.
func Compare(a, b *Object) int {
	return cmp.Or(cmp.Compare(applyOrder[a.Kind], applyOrder[b.Kind]), cmp.Compare(a.Kind, b.Kind),
		cmp.Compare(a.Group, b.Group), cmp.Compare(a.Namespace, b.Namespace), cmp.Compare(a.Name, b.Name))
}

// ByID indexes objects. Of two with one ID, the later counts.
func ByID(objects []*Object) map[ID]*Object {
	index := make(map[ID]*Object, len(objects))
	for _, o := range objects {
		index[o.ID] = o
	}
	return index
}

// Separator starts each document of a stream.
const Separator = "---\n"

// Stream returns objects as YAML documents.
func Stream(objects []*Object) []byte {
	size := 0
	for _, o := range objects {
		size += len(Separator) + len(o.YAML())
	}
	out := make([]byte, 0, size)
	for _, o := range objects {
		out = append(append(out, Separator...), o.YAML()...)
	}
	return out
}

// DigestOf covers the content of several objects, in their order.
func DigestOf(objects []*Object) Digest {
	all := make([]byte, 0, len(objects)*sha256.Size)
	for _, o := range objects {
		digest := o.Digest()
		all = append(all, digest[:]...)
	}
	return sha256.Sum256(all)
}
