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

// ErrLimit is the error for a request that ended its process.
var ErrLimit = errors.New("it did not finish")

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
var handlers = map[string]func(*gob.Decoder, *gob.Encoder) error{}

// NewJob must be called as a package is initialized, so that every copy of the program knows the job.
func NewJob[Request, Answer any](name string, limits Limits, run func(Request) (Answer, error)) Job[Request, Answer] {
	handlers[name] = func(requests *gob.Decoder, replies *gob.Encoder) error {
		var request Request
		if err := requests.Decode(&request); err != nil {
			return err
		}
		stop := limits.enforce()
		answer, err := run(request)
		stop()
		if err != nil {
			return replies.Encode(reply[Answer]{answer, err.Error()})
		}
		return replies.Encode(reply[Answer]{Answer: answer})
	}
	return Job[Request, Answer]{name, limits}
}

// Do returns what the job's function does, or ErrLimit, or why no process could start. It is safe for concurrent use.
func (j Job[Request, Answer]) Do(request Request) (Answer, error) {
	var r reply[Answer]
	p := take()
	defer p.release()
	if err := p.start(); err != nil {
		return r.Answer, err
	}
	if p.requests.Encode(j.name) != nil || p.requests.Encode(request) != nil || p.replies.Decode(&r) != nil {
		p.stop()
		return r.Answer, fmt.Errorf("%w within %s", ErrLimit, j.Limits)
	}
	if r.Failure != "" {
		return r.Answer, errors.New(r.Failure)
	}
	return r.Answer, nil
}
