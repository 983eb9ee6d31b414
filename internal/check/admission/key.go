package admission

import (
	"crypto/sha256"
	"fmt"
	"hash"
	"strconv"

	"github.com/precast-run/precast/internal/core/object"
)

// Key returns a digest of all that can affect the result of a request.
// Requests with equal keys have equal results, on one cluster or on several, and so do the pods and
// claims that they lead to.
func (c *Cluster) Key(request Request) object.Digest {
	key := c.keyBeforeWebhooks(request)
	if len(c.webhooks)+len(c.mutators) == 0 {
		return key
	}
	h := sha256.New()
	writeDigest(h, key)
	writeDigest(h, c.webhookDigest())
	if call, err := c.resolve(request); err == nil {
		writeObjects(h, c.namespaceObject(call))
	}
	return object.Digest(h.Sum(nil))
}

func (c *Cluster) digestWebhooks() object.Digest {
	h := sha256.New()
	for _, m := range c.mutators {
		writeObjects(h, m.source)
	}
	for _, w := range c.webhooks {
		writeObjects(h, w.Objects...)
		if w.ReadsCluster {
			writeObjects(h, c.objects...)
		}
	}
	return object.Digest(h.Sum(nil))
}

// keyBeforeWebhooks covers all that the server itself does with a request.
func (c *Cluster) keyBeforeWebhooks(request Request) object.Digest {
	h := sha256.New()
	u := request.User
	text := strconv.AppendBool(make([]byte, 0, 256), request.AlwaysValidate)
	text = append(strconv.AppendBool(text, request.KeepGoing), byte(request.Apply))
	text = appendCounted(appendCounted(text, string(request.Operation), request.Subresource, u.Name, u.UID),
		u.Groups...)
	if len(u.Extra) > 0 {
		text = fmt.Appendf(text, "%q", u.Extra)
	}
	_, _ = h.Write(append(text, 0))
	writeDigest(h, c.policyDigest())
	writeObjects(h, request.Object, request.Old)
	if call, err := c.resolve(request); err == nil {
		writeDigest(h, call.resource.digest())
		writeObjects(h, c.pluginObjects.readFor(call.Subject())...)
		if len(c.policies) > 0 {
			writeObjects(h, c.namespaceObject(call))
		}
	}
	return object.Digest(h.Sum(nil))
}

// digestPolicies covers the part of a key that does not depend on the request.
func (c *Cluster) digestPolicies() object.Digest {
	h := sha256.New()
	_, _ = fmt.Fprintln(h, c.minor, c.gates)
	authorizes := false
	for _, p := range c.policies {
		if len(p.bindings) == 0 {
			continue
		}
		writeObjects(h, p.source)
		for _, b := range p.bindings {
			writeObjects(h, b.source)
		}
		if p.paramResource != nil {
			writeDigest(h, p.paramResource.digest())
			writeObjects(h, p.usedParams()...)
		}
		authorizes = authorizes || p.Mentions("authorizer")
	}
	for _, o := range c.objects {
		if authorizes && o.Group == rbacGroup {
			writeObjects(h, o)
		}
	}
	return object.Digest(h.Sum(nil))
}

// usedParams leaves out the objects that no binding can refer to, such as each cluster's other ConfigMaps.
func (p *boundPolicy) usedParams() []*object.Object {
	var used []*object.Object
	for _, o := range p.params {
		for _, b := range p.bindings {
			if ref := b.ParamRef; ref != nil && (ref.Selector != nil || ref.Name == o.Name) {
				used = append(used, o)
				break
			}
		}
	}
	return used
}

// appendCounted puts each part after its length, so that no two lists give one text.
func appendCounted(text []byte, parts ...string) []byte {
	for _, part := range parts {
		text = append(append(strconv.AppendInt(text, int64(len(part)), 10), ':'), part...)
	}
	return text
}

func writeObjects(h hash.Hash, objects ...*object.Object) {
	for _, o := range objects {
		var digest object.Digest
		if o != nil {
			digest = o.Digest()
		}
		writeDigest(h, digest)
	}
}

func writeDigest(h hash.Hash, digest object.Digest) {
	_, _ = h.Write(digest[:])
}
