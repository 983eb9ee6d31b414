package document

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"

	"github.com/precast-run/precast/internal/core/finding"
)

const byteOrderMark = "\ufeff"

// Read reads a stream, and stops once it is clear that Parse will refuse its size.
func Read(r io.Reader) ([]byte, error) {
	return io.ReadAll(io.LimitReader(r, MaxFileSize+1))
}

// ReadFile is Read for a file.
func ReadFile(name string) ([]byte, error) {
	f, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer func() { _ = f.Close() }()
	return Read(f)
}

// CheckSize refuses a file that is past the limit, of which Read has only the start.
func CheckSize(file string, data []byte) finding.List {
	if len(data) <= MaxFileSize {
		return nil
	}
	return finding.List{finding.NewError(ruleLimit, finding.StartOf(file),
		fmt.Sprintf("the file is larger than %d MiB", MaxFileSize>>20), "Split it into several files.")}
}

// Decode returns a file's text as UTF-8 with Unix line ends and no byte order mark.
func Decode(file string, data []byte) ([]byte, finding.List) {
	if findings := CheckSize(file, data); findings != nil {
		return nil, findings
	}
	data = Normalize(data)
	if bad := firstInvalidByte(data); bad >= 0 {
		cursor := newCursor(file, data)
		return nil, finding.List{finding.NewError(ruleEncoding, cursor.moveTo(bad).At(""),
			fmt.Sprintf("the byte 0x%02x is not UTF-8 text", data[bad]), "Save the file as UTF-8.")}
	}
	return data, nil
}

// Normalize is Decode without its checks: what is not text stays as it is.
func Normalize(data []byte) []byte {
	if order, ok := utf16Order(data); ok && len(data)%2 == 0 {
		if decoded, err := unicode.UTF16(order, unicode.UseBOM).NewDecoder().Bytes(data); err == nil {
			data = decoded
		}
	}
	// Each tool that saves a file may add a mark of its own.
	for bytes.HasPrefix(data, []byte(byteOrderMark)) {
		data = data[len(byteOrderMark):]
	}
	if bytes.IndexByte(data, '\r') >= 0 {
		data = bytes.ReplaceAll(bytes.ReplaceAll(data, []byte("\r\n"), []byte("\n")), []byte("\r"), []byte("\n"))
	}
	return data
}

// utf16Order goes by the byte order mark or, as YAML does, by the zero half of an ASCII first character.
func utf16Order(data []byte) (unicode.Endianness, bool) {
	switch {
	case len(data) < 2:
	case data[0] == 0xff && data[1] == 0xfe, data[0] != 0 && data[1] == 0:
		return unicode.LittleEndian, true
	case data[0] == 0xfe && data[1] == 0xff, data[0] == 0 && data[1] != 0:
		return unicode.BigEndian, true
	}
	return unicode.BigEndian, false
}

func firstInvalidByte(data []byte) int {
	if utf8.Valid(data) {
		return bytes.IndexByte(data, 0)
	}
	for i := 0; ; {
		r, size := utf8.DecodeRune(data[i:])
		if r == utf8.RuneError && size == 1 {
			return i
		}
		i += size
	}
}

// cursor turns growing byte offsets into positions in one pass over the text.
type cursor struct {
	text   []byte
	offset int
	pos    Position
}

func newCursor(file string, text []byte) *cursor {
	return &cursor{text: text, pos: Position{File: file, Line: 1, Column: 1}}
}

func (c *cursor) moveTo(offset int) Position {
	for ; c.offset < min(offset, len(c.text)); c.offset++ {
		switch b := c.text[c.offset]; {
		case b == '\n':
			c.pos.Line, c.pos.Column = c.pos.Line+1, 1
		case utf8.RuneStart(b):
			c.pos.Column++
		}
	}
	return c.pos
}
