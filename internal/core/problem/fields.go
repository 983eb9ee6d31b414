package problem

import (
	"cmp"
	"encoding/json"
	"slices"

	"k8s.io/apimachinery/pkg/util/validation/field"
)

// FromFieldErrors keeps the server's wording, and gives the problems a stable order.
func FromFieldErrors(rule, resolution string, errs field.ErrorList) List {
	var list List
	for _, err := range errs {
		p := Problem{Rule: rule, Path: err.Field, Message: err.Error(), Resolution: resolution}
		if err.Field == "<nil>" || err.Field == "" {
			p.Path = ""
			p.Message = err.ErrorBody()
		}
		list = append(list, p)
	}
	slices.SortFunc(list, compare)
	return slices.CompactFunc(list, func(a, b Problem) bool { return compare(a, b) == 0 })
}

func compare(a, b Problem) int {
	return cmp.Or(cmp.Compare(a.Path, b.Path), cmp.Compare(a.Message, b.Message))
}

// FromMetadataErrors is FromFieldErrors for names, labels, annotations and finalizers.
func FromMetadataErrors(errs field.ErrorList) List {
	return FromFieldErrors("kubernetes/invalid-metadata", "Correct the value: a server would refuse the object.", errs)
}

// Show returns a field's value for a message.
func Show(value any) string {
	text, err := json.Marshal(value)
	if value == nil || err != nil {
		return "unset"
	}
	return string(text)
}
