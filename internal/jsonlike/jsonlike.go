// Package jsonlike turns Kubernetes' Go types into maps and lists.
//
// It gives what runtime.DefaultUnstructuredConverter gives, and a test holds it
// to that. The converter looks up each field's tags for every value, which was
// a fifth of a fleet's render; this package does so once for each type.
package jsonlike

import (
	"cmp"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"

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

// plan is what is known of a struct type.
type plan struct {
	marshals bool
	fields   []field
}

type field struct {
	// index leads through any inlined structs.
	index               []int
	name                string
	omitEmpty, omitZero bool
}

var plans sync.Map

func planOf(t reflect.Type) *plan {
	if known, ok := plans.Load(t); ok {
		return known.(*plan)
	}
	p := &plan{}
	if _, p.marshals = reflect.New(t).Interface().(json.Marshaler); !p.marshals {
		p.fields = fieldsOf(t, nil)
	}
	plans.Store(t, p)
	return p
}

func fieldsOf(t reflect.Type, parent []int) []field {
	var fields []field
	for i := range t.NumField() {
		f, index := t.Field(i), append(slices.Clone(parent), i)
		tag := strings.Split(f.Tag.Get("json"), ",")
		switch {
		case tag[0] == "-" || !f.IsExported():
		case tag[0] == "" && f.Anonymous && f.Type.Kind() == reflect.Struct:
			fields = append(fields, fieldsOf(f.Type, index)...)
		default:
			fields = append(fields, field{
				index: index, name: cmp.Or(tag[0], f.Name),
				omitEmpty: slices.Contains(tag[1:], "omitempty"), omitZero: slices.Contains(tag[1:], "omitzero"),
			})
		}
	}
	return fields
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
	content := map[string]any{}
	for i := range p.fields {
		f := &p.fields[i]
		if value := v.FieldByIndex(f.index); (!f.omitEmpty || !isEmpty(value)) && (!f.omitZero || !isZero(value)) {
			content[f.name] = c.value(value)
		}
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
	data, err := json.Marshal(typed)
	if err == nil {
		err = utiljson.Unmarshal(data, &value)
	}
	c.err = cmp.Or(c.err, err)
	return value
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
