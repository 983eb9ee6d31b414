package document

import (
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"strings"

	"github.com/precast-run/precast/internal/core/finding"
)

// looksLikeJSON picks out JSON under another name, such as on standard input:
// a YAML parser refuses some of JSON's escapes.
func looksLikeJSON(text []byte) bool {
	trimmed := bytes.TrimSpace(text)
	if len(trimmed) == 0 || trimmed[0] != '{' && trimmed[0] != '[' {
		return false
	}
	for decoder := json.NewDecoder(bytes.NewReader(trimmed)); ; {
		if err := decoder.Decode(new(json.RawMessage)); err != nil {
			return errors.Is(err, io.EOF)
		}
	}
}

type jsonReader struct {
	decoder  *json.Decoder
	cursor   *cursor
	findings finding.List
}

var errTooDeep = errors.New("nested too deeply")

func parseJSON(file string, text []byte) ([]*Node, finding.List) {
	r := &jsonReader{decoder: json.NewDecoder(bytes.NewReader(text)), cursor: newCursor(file, text)}
	r.decoder.UseNumber()
	var documents []*Node
	for count := 1; r.nextOffset() < len(text); count++ {
		if count > MaxDocuments {
			return nil, append(r.findings, tooManyDocuments(r.cursor.pos))
		}
		known := len(r.findings)
		node, err := r.value(1)
		switch {
		case errors.Is(err, errTooDeep):
			return documents, append(r.findings, TooDeep(r.cursor.pos))
		case err != nil:
			return documents, append(r.findings, r.syntaxError(err))
		case len(r.findings) == known && !node.IsNull():
			documents = append(documents, node)
		}
	}
	return documents, r.findings
}

func (r *jsonReader) syntaxError(err error) finding.Finding {
	if conflict, found := mergeConflict(r.cursor.pos.File, r.cursor.text); found {
		return conflict
	}
	if around := r.cursor.text[max(r.cursor.offset-1, 0):]; bytes.Contains(around[:min(len(around), 3)], []byte("{{")) {
		return finding.NewError(ruleSyntax, r.cursor.pos.At(""), templateMessage, templateResolution)
	}
	cause := err.Error()
	if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
		cause = "the file ends before the value does"
	}
	return finding.NewError(ruleSyntax, r.cursor.pos.At(""), "malformed JSON: "+cause,
		"Check the commas, brackets and quotes here. JSON allows no comments and no trailing commas.")
}

// nextOffset skips the separators that the decoder consumes without a token.
func (r *jsonReader) nextOffset() int {
	offset, text := int(r.decoder.InputOffset()), r.cursor.text
	for offset < len(text) && strings.IndexByte(" \t\n,:", text[offset]) >= 0 {
		offset++
	}
	return offset
}

func (r *jsonReader) token() (json.Token, Position, error) {
	pos := r.cursor.moveTo(r.nextOffset())
	token, err := r.decoder.Token()
	return token, pos, err
}

func (r *jsonReader) value(depth int) (*Node, error) {
	token, pos, err := r.token()
	if err != nil {
		return nil, err
	}
	if depth > MaxDepth {
		return nil, errTooDeep
	}
	node := &Node{Pos: pos}
	switch t := token.(type) {
	case json.Delim:
		return node, r.collection(node, t == '{', depth)
	case json.Number:
		node.Scalar = r.number(t, pos)
	default:
		node.Scalar = t
	}
	return node, nil
}

func (r *jsonReader) collection(node *Node, isMap bool, depth int) error {
	node.Kind = List
	if isMap {
		node.Kind = Map
	}
	seen := map[string]Position{}
	for r.decoder.More() {
		var field Field
		if isMap {
			token, pos, err := r.token()
			if err != nil {
				return err
			}
			field.Key, _ = token.(string)
			field.Pos = pos
		}
		value, err := r.value(depth + 1)
		if err != nil {
			return err
		}
		if !isMap {
			node.Items = append(node.Items, value)
		} else if first, duplicate := seen[field.Key]; duplicate {
			r.findings = append(r.findings, duplicateKey(field.Key, field.Pos, first))
		} else {
			seen[field.Key], field.Value = field.Pos, value
			node.Fields = append(node.Fields, field)
		}
	}
	node.IndexKeys()
	_, _, err := r.token()
	return err
}

func (r *jsonReader) number(text json.Number, pos Position) any {
	if i, err := text.Int64(); err == nil {
		return i
	}
	if f, err := text.Float64(); err == nil && strings.ContainsAny(text.String(), ".eE") {
		return Number(f)
	}
	r.findings = append(r.findings, unrepresentable(text.String(), pos))
	return nil
}
