package jsonlike

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"unicode/utf8"

	utiljson "k8s.io/apimachinery/pkg/util/json"
)

// Of returns the content of the struct that typed points to.
func Of(typed any) (map[string]any, error) {
	var c converter
	content, isMap := c.value(reflect.ValueOf(typed)).(map[string]any)
	if c.err == nil && !isMap {
		return nil, fmt.Errorf("a %T is not a JSON object", typed)
	}
	return content, c.err
}

type converter struct {
	err error
}

func (c *converter) value(v reflect.Value) any {
	switch v.Kind() {
	case reflect.String:
		return v.String()
	case reflect.Bool:
		return v.Bool()
	case reflect.Int, reflect.Int8, reflect.Int16, reflect.Int32, reflect.Int64:
		return v.Int()
	case reflect.Struct:
		return c.structure(v)
	case reflect.Pointer, reflect.Interface:
		if !v.IsNil() {
			return c.value(v.Elem())
		}
	case reflect.Slice:
		if !v.IsNil() {
			return c.list(v)
		}
	case reflect.Map:
		if !v.IsNil() {
			return c.entries(v)
		}
	default:
		return c.throughJSON(v.Interface())
	}
	return nil
}

func (c *converter) structure(v reflect.Value) any {
	p := planOf(v.Type())
	if p.marshals {
		if !v.CanAddr() {
			addressable := reflect.New(v.Type()).Elem()
			addressable.Set(v)
			v = addressable
		}
		return c.throughJSON(v.Addr().Interface())
	}
	// Finding the fields first lets the map be made at its final size.
	present := make([]*field, 0, 16)
	for i := range p.fields {
		f := &p.fields[i]
		if value := v.FieldByIndex(f.index); (!f.omitEmpty || !isEmpty(value)) && (!f.omitZero || !isZero(value)) {
			present = append(present, f)
		}
	}
	content := make(map[string]any, len(present))
	for _, f := range present {
		content[f.name] = c.value(v.FieldByIndex(f.index))
	}
	return content
}

func (c *converter) list(v reflect.Value) any {
	if raw, ok := reflect.TypeAssert[json.RawMessage](v); ok {
		return c.throughJSON(raw)
	}
	if v.Type().Elem().Kind() == reflect.Uint8 {
		return base64.StdEncoding.EncodeToString(v.Bytes())
	}
	items := make([]any, v.Len())
	for i := range items {
		items[i] = c.value(v.Index(i))
	}
	return items
}

func (c *converter) entries(v reflect.Value) map[string]any {
	content := make(map[string]any, v.Len())
	if texts, ok := reflect.TypeAssert[map[string]string](v); ok {
		for key, text := range texts {
			content[key] = text
		}
		return content
	}
	for entries := v.MapRange(); entries.Next(); {
		content[entries.Key().String()] = c.value(entries.Value())
	}
	return content
}

func (c *converter) throughJSON(typed any) any {
	var value any
	data, err := marshal(typed)
	// Most such values are a quantity or a time, and need no parser.
	if err == nil && len(data) >= 2 && data[0] == '"' && !bytes.ContainsRune(data, '\\') && utf8.Valid(data) {
		return string(data[1 : len(data)-1])
	}
	if err == nil {
		err = utiljson.Unmarshal(data, &value)
	}
	c.err = cmp.Or(c.err, err)
	return value
}

func marshal(typed any) ([]byte, error) {
	if own, ok := typed.(json.Marshaler); ok {
		return own.MarshalJSON()
	}
	return json.Marshal(typed)
}

func isEmpty(v reflect.Value) bool {
	switch v.Kind() {
	case reflect.Map, reflect.Slice, reflect.String:
		return v.Len() == 0
	case reflect.Struct:
		return false
	}
	return v.IsZero()
}

func isZero(v reflect.Value) bool {
	if v.IsZero() {
		return true
	}
	if v.CanAddr() && v.Kind() != reflect.Pointer {
		v = v.Addr()
	}
	zeroer, ok := reflect.TypeAssert[interface{ IsZero() bool }](v)
	return ok && zeroer.IsZero()
}
