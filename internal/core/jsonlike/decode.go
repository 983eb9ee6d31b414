package jsonlike

import (
	"encoding/json"
	"reflect"

	"k8s.io/apimachinery/pkg/runtime"
)

// Into fills the struct that typed points to, and passes over unknown fields.
func Into(content map[string]any, typed any) error {
	if Fits(content, typed) {
		return nil
	}
	return runtime.DefaultUnstructuredConverter.FromUnstructured(content, typed)
}

// Fits fills the struct that typed points to, if every field is known and plainly of the
// right type. Otherwise it reports false and leaves the struct empty, and a slower decoder must decide.
func Fits(content map[string]any, typed any) bool {
	target := reflect.ValueOf(typed)
	if target.Kind() != reflect.Pointer || target.IsNil() {
		return false
	}
	target.Elem().SetZero()
	fits := decode(content, target.Elem())
	if !fits {
		target.Elem().SetZero()
	}
	return fits
}

// decode sets a value that is still zero.
func decode(value any, v reflect.Value) bool {
	switch kind := v.Kind(); {
	case value == nil:
		return true
	case kind == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return decode(value, v.Elem())
	case kind == reflect.Interface && v.NumMethod() == 0:
		v.Set(reflect.ValueOf(value))
		return true
	case kind == reflect.Struct:
		return decodeStruct(value, v)
	}
	switch given := value.(type) {
	case string:
		if v.Kind() == reflect.String {
			v.SetString(given)
			return true
		}
	case bool:
		if v.Kind() == reflect.Bool {
			v.SetBool(given)
			return true
		}
	case int64:
		if v.CanInt() && !v.OverflowInt(given) {
			v.SetInt(given)
			return true
		}
	case []any:
		return v.Kind() == reflect.Slice && v.Type().Elem().Kind() != reflect.Uint8 && decodeList(given, v)
	case map[string]any:
		return v.Kind() == reflect.Map && v.Type().Key().Kind() == reflect.String && decodeMap(given, v)
	}
	return false
}

func decodeStruct(value any, v reflect.Value) bool {
	if own, ok := reflect.TypeAssert[json.Unmarshaler](v.Addr()); ok {
		data, err := json.Marshal(value)
		return err == nil && own.UnmarshalJSON(data) == nil
	}
	entries, isMap := value.(map[string]any)
	p := planOf(v.Type())
	for name, entry := range entries {
		if f := p.byName[name]; f == nil || !decode(entry, v.FieldByIndex(f.index)) {
			return false
		}
	}
	return isMap
}

func decodeList(items []any, v reflect.Value) bool {
	v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
	for i, item := range items {
		if !decode(item, v.Index(i)) {
			return false
		}
	}
	return true
}

func decodeMap(entries map[string]any, v reflect.Value) bool {
	v.Set(reflect.MakeMapWithSize(v.Type(), len(entries)))
	key, element := reflect.New(v.Type().Key()).Elem(), reflect.New(v.Type().Elem()).Elem()
	for name, entry := range entries {
		key.SetString(name)
		if element.SetZero(); !decode(entry, element) {
			return false
		}
		v.SetMapIndex(key, element)
	}
	return true
}
