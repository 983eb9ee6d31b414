package check

import (
	"github.com/precast-run/precast/internal/check/admission"
	"github.com/precast-run/precast/internal/core/document"
	"github.com/precast-run/precast/internal/core/finding"
	"github.com/precast-run/precast/internal/core/manifest"
	"github.com/precast-run/precast/internal/core/object"
)

// addExisting adds the objects in a policy file to what every cluster has.
func (c *Checker) addExisting(file string, data []byte) finding.List {
	documents, findings := document.Parse(file, data)
	documents, mistakes := manifest.Flatten(documents...)
	findings = append(findings, mistakes...)
	for _, doc := range documents {
		o := object.New(doc.Content(), doc)
		switch {
		case o.Group == "precast.run" && o.Kind == "PolicyTest", manifest.IsKustomization(doc):
		case o.Kind == "" && c.Policies.IsData(file):
		case o.Kind == "" || o.Name == "" || doc.Text("apiVersion") == "":
			findings = append(findings, finding.NewError(rulePolicyFile, doc.Locate(""),
				"this document is not a Kubernetes object: it needs apiVersion, kind and metadata.name",
				"Complete it, or take the file out of the policies. "+
					"If it is data for Rego, name it with --data or as {data: PATH}."))
		default:
			findings = append(findings, c.misspeltPolicy(o)...)
			c.existing = append(c.existing, o)
		}
	}
	return findings
}

// misspeltPolicy refuses what was meant as a policy or binding and would be held as an inert object.
func (c *Checker) misspeltPolicy(o *object.Object) finding.List {
	if _, known := c.Catalog.Lookup(o.Group, o.Kind); known {
		return nil
	}
	meant, ok := admission.MeantPolicyKind(o.Kind)
	if !ok {
		return nil
	}
	return finding.List{finding.NewError(rulePolicyFile, o.Origin.Locate("kind"),
		"no server has the kind "+o.Kind+" in the group \""+o.Group+"\", so this would check nothing",
		"Write apiVersion: admissionregistration.k8s.io/v1 and kind: "+meant+".")}
}
