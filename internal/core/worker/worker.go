// Package worker runs jobs in copies of this process, which end when they pass a
// limit of time or memory. It is for evaluators that can be neither interrupted nor capped.
package worker

import (
	"encoding/gob"
	"errors"
	"fmt"
	"time"
)

// Limits hold for each request.
type Limits struct {
	Time   time.Duration
	Memory int
}

// Usual are the limits for evaluating what a user wrote.
var Usual = Limits{Time: 10 * time.Second, Memory: 512 << 20}

func (l Limits) String() string {
	return fmt.Sprintf("%v and %d MiB", l.Time, l.Memory>>20)
}

// raisedFor leaves room to decode attachments of a size, so that the limits are on what a user's code does with them.
func (l Limits) raisedFor(size int) Limits {
	const bytesPerSecond, decodedBytesPerByte = 2 << 20, 64
	return Limits{l.Time + time.Duration(size/bytesPerSecond)*time.Second, l.Memory + size*decodedBytesPerByte}
}

// ErrLimit is the error for a request that ended its process.
var ErrLimit = errors.New("it did not finish")

// LimitError is [ErrLimit], with the last [Step] that the job began.
type LimitError struct {
	Limits Limits
	Step   string
}

func (e *LimitError) Error() string { return fmt.Sprintf("%v within %s", ErrLimit, e.Limits) }
func (e *LimitError) Unwrap() error { return ErrLimit }

// Job is work whose request and answer can pass through [gob].
type Job[Request, Answer any] struct {
	name   string
	Limits Limits
}

// reply carries an error as its text.
type reply[Answer any] struct {
	Answer  Answer
	Failure string
}

// handlers holds, by the name of each job, what reads a request and answers it.
var handlers = map[string]func(header, *gob.Decoder, *gob.Encoder) error{}

// NewJob must be called as a package is initialized, so that every copy of the program knows the job.
func NewJob[Request, Answer any](name string, limits Limits, run func(Request) (Answer, error)) Job[Request, Answer] {
	handlers[name] = func(h header, requests *gob.Decoder, replies *gob.Encoder) error {
		var request Request
		if err := requests.Decode(&request); err != nil {
			return err
		}
		stop := limits.raisedFor(h.Size).enforce()
		answer, err := run(request)
		stop()
		if err != nil {
			return replies.Encode(reply[Answer]{answer, err.Error()})
		}
		return replies.Encode(reply[Answer]{Answer: answer})
	}
	return Job[Request, Answer]{name, limits}
}

// Do returns what the job's function does, or a [LimitError], or why no process could start. The function may [Open]
// the attachments. The limits grow with their size, and with the request's Size if it has that method.
// It is safe for concurrent use.
func (j Job[Request, Answer]) Do(request Request, attachments ...*Attachment) (Answer, error) {
	var r reply[Answer]
	p := take()
	defer p.release()
	if err := p.start(); err != nil {
		return r.Answer, err
	}
	h := p.headerFor(j.name, attachments)
	if large, ok := any(request).(interface{ Size() int }); ok {
		h.Size += large.Size()
	}
	if p.requests.Encode(h) != nil || p.requests.Encode(request) != nil || p.replies.Decode(&r) != nil {
		p.stop()
		return r.Answer, &LimitError{j.Limits, p.lastStep()}
	}
	if r.Failure != "" {
		return r.Answer, errors.New(r.Failure)
	}
	return r.Answer, nil
}
