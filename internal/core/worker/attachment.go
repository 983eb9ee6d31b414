package worker

import (
	"crypto/sha256"
	"encoding/json"
	"sync"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// A process forgets its attachments once they pass either bound.
const (
	maxAttachments     = 2048
	maxAttachmentBytes = 16 << 20
)

// Key names an attachment by its content.
type Key [sha256.Size]byte

// Attachment is a large part of many requests, such as a policy or a cluster's objects.
// A process is sent it once, and keeps what it makes of it.
type Attachment struct {
	Key  Key
	JSON []byte
}

// Attach encodes a value, which must be one that JSON can hold.
func Attach(value any) *Attachment {
	data, _ := json.Marshal(value)
	return &Attachment{sha256.Sum256(data), data}
}

// attached holds, in a worker, the JSON of each attachment until it is opened, and then what was made of it.
var attached sync.Map

type unopened []byte

// Open returns what build makes of an attachment of the current request. It calls build once in each process.
func Open[Value, Built any](key Key, build func(Value) Built) (built Built, err error) {
	known, _ := attached.Load(key)
	data, isNew := known.(unopened)
	if !isNew {
		return known.(Built), nil
	}
	var value Value
	if err := utiljson.Unmarshal(data, &value); err != nil {
		return built, err
	}
	built = build(value)
	attached.Store(key, built)
	return built, nil
}

// header goes before each request.
type header struct {
	Job string
	// Size is that of all the request's attachments, and Attachments are those that the process lacks.
	Size        int
	Attachments []*Attachment
	ForgetsOld  bool
}

// headerFor notes that the process has the attachments from now on.
func (p *process) headerFor(job string, attachments []*Attachment) header {
	h := header{Job: job}
	isAnyNew := false
	for _, a := range attachments {
		h.Size += len(a.JSON)
		isAnyNew = isAnyNew || !p.attached[a.Key]
	}
	if h.ForgetsOld = isAnyNew &&
		(len(p.attached) > maxAttachments || p.attachedBytes > maxAttachmentBytes); h.ForgetsOld {
		p.attached, p.attachedBytes = map[Key]bool{}, 0
	}
	for _, a := range attachments {
		if !p.attached[a.Key] {
			p.attached[a.Key] = true
			p.attachedBytes += len(a.JSON)
			h.Attachments = append(h.Attachments, a)
		}
	}
	return h
}

func (h header) receive() {
	if h.ForgetsOld {
		attached.Clear()
	}
	for _, a := range h.Attachments {
		attached.Store(a.Key, unopened(a.JSON))
	}
}
