package cli

import (
	"io"
	"os"

	"golang.org/x/term"
)

// terminalFD returns the descriptor of a stream that is a terminal.
func terminalFD(stream any) (int, bool) {
	file, ok := stream.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0, false
	}
	return int(file.Fd()), true
}

// takesEscapes reports whether a stream can show colours and redraw a line.
func takesEscapes(w io.Writer) bool {
	_, ok := terminalFD(w)
	return ok && os.Getenv("TERM") != "dumb"
}

func wantsColor(w io.Writer) bool {
	return takesEscapes(w) && os.Getenv("NO_COLOR") == ""
}
