package cli

import (
	"fmt"
	"io"
	"strings"
	"time"
)

const (
	// progressDelay keeps a short run from flickering.
	progressDelay    = 500 * time.Millisecond
	progressInterval = 100 * time.Millisecond
	progressWidth    = 30
	eraseLine        = "\r\x1b[K"
)

// progressBar shows how many clusters are done, on a terminal alone.
type progressBar struct {
	// terminal is nil when the stream is not one.
	terminal io.Writer
	nextDraw time.Time
	drawn    bool
}

func newProgressBar(w io.Writer) *progressBar {
	if !takesEscapes(w) {
		return &progressBar{}
	}
	return &progressBar{terminal: w, nextDraw: time.Now().Add(progressDelay)}
}

func (b *progressBar) update(done, total int) {
	if b.terminal == nil || time.Now().Before(b.nextDraw) {
		return
	}
	b.nextDraw, b.drawn = time.Now().Add(progressInterval), true
	filled := progressWidth * done / total
	_, _ = fmt.Fprintf(b.terminal, "%s[%s%s] %d/%d clusters", eraseLine, strings.Repeat("#", filled), strings.Repeat("-", progressWidth-filled), done, total)
}

func (b *progressBar) clear() {
	if b.drawn {
		_, _ = io.WriteString(b.terminal, eraseLine)
	}
}
