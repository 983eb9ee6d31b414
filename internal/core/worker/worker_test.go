package worker

import (
	"errors"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestMain(m *testing.M) {
	if !Serve(os.Args[1:]) {
		os.Exit(m.Run())
	}
}

var (
	// kept stops the compiler from dropping an allocation.
	kept []byte

	allocate = func(mebibytes int) (pid int, _ error) {
		kept = make([]byte, mebibytes<<20)
		time.Sleep(200 * time.Millisecond)
		kept = nil
		return os.Getpid(), nil
	}
	roomy   = NewJob("roomy", Limits{Time: time.Minute, Memory: 512 << 20}, allocate)
	cramped = NewJob("cramped", Limits{Time: time.Minute, Memory: 64 << 20}, allocate)
	greedy  = NewJob("greedy", Limits{Time: time.Hour, Memory: 64 << 20}, func(bool) (bool, error) {
		kept = make([]byte, 128<<20)
		time.Sleep(time.Hour)
		return true, nil
	})
	endless = NewJob("endless", Limits{Time: 50 * time.Millisecond, Memory: 64 << 20}, func(bool) (bool, error) {
		time.Sleep(time.Hour)
		return true, nil
	})
	stepping = NewJob("stepping", Limits{Time: time.Hour, Memory: 64 << 20}, func(bool) (bool, error) {
		Step("modest")
		Step("greedy")
		kept = make([]byte, 128<<20)
		time.Sleep(time.Hour)
		return true, nil
	})
	opened  = 0
	opening = NewJob("opening", Usual, func(key Key) (int, error) {
		return Open(key, func(string) int {
			opened++
			return opened
		})
	})
	failing = NewJob("failing", Usual, func(text string) (string, error) { return "so far", errors.New(text) })
)

func TestJobsShareAProcessAndNotItsGarbage(t *testing.T) {
	t.Cleanup(Stop)
	first, err := roomy.Do(128)
	require.NoError(t, err)
	second, err := cramped.Do(1)
	require.NoError(t, err)
	assert.Equal(t, first, second)
	assert.NotEqual(t, os.Getpid(), first)
}

func TestLimitEndsOnlyItsRequest(t *testing.T) {
	t.Cleanup(Stop)
	_, err := greedy.Do(true)
	require.ErrorIs(t, err, ErrLimit)
	_, err = endless.Do(true)
	require.EqualError(t, err, "it did not finish within 50ms and 64 MiB")
	answer, err := failing.Do("no such key")
	require.EqualError(t, err, "no such key")
	assert.Equal(t, "so far", answer)
}

func TestLimitNamesTheLastStep(t *testing.T) {
	t.Cleanup(Stop)
	_, err := stepping.Do(true)
	limit, ok := errors.AsType[*LimitError](err)
	require.True(t, ok, err)
	assert.Equal(t, "greedy", limit.Step)
}

func TestAttachmentIsOpenedOnceUntilItIsForgotten(t *testing.T) {
	t.Cleanup(Stop)
	small, large, other := Attach("a"), Attach(strings.Repeat("b", maxAttachmentBytes)), Attach("c")
	var counts []int
	for _, a := range []*Attachment{small, small, large, small, other, small} {
		count, err := opening.Do(a.Key, a)
		require.NoError(t, err)
		counts = append(counts, count)
	}
	assert.Equal(t, []int{1, 1, 2, 1, 3, 4}, counts)
}
