package llsd

import (
	"crypto/x509"
	"encoding/pem"
	"errors"
	"fmt"
	"slices"
	"strings"

	corev1 "k8s.io/api/core/v1"

	"github.com/precast-run/precast/generators"
	"github.com/precast-run/precast/internal/core/finding"
)

const (
	bundlePath   = serverPath + ".tlsConfig.caBundle"
	bundleVolume = "ca-bundle"
	bundleDir    = "/etc/ssl/certs/ca-bundle"
	bundleKey    = "ca-bundle.crt"
	ruleBundle   = "llsd/ca-bundle"
	// openDataHubBundle is trusted by every server in its namespace.
	openDataHubBundle = "odh-trusted-ca-bundle"
)

// caBundle returns the volume of trusted certificates, or nil if there is none.
func (b *builder) caBundle(p *pod) *corev1.Volume {
	var certificates []string
	if wanted := b.server.TLSConfig.CABundle; wanted != nil {
		keys := wanted.ConfigMapKeys
		if len(keys) == 0 {
			keys = []string{bundleKey}
		}
		source := b.findWanted(bundlePath, wanted.ConfigMapNamespace, wanted.ConfigMapName)
		if source == nil {
			b.reportUnseen(bundlePath, wanted.ConfigMapNamespace, wanted.ConfigMapName)
			return b.unseenBundle(p, wanted.ConfigMapName, keys)
		}
		if isInjected(source) && source.Namespace == b.in.Namespace {
			return b.unseenBundle(p, wanted.ConfigMapName, keys)
		}
		certificates = b.readCertificates(source, keys)
	}
	if shared := b.findConfigMap("", openDataHubBundle); shared != nil {
		for _, key := range shared.keys() {
			content, _, _ := shared.file(key)
			// The operator passes over this ConfigMap's bad keys too.
			found, _ := parseCertificates(content)
			certificates = append(certificates, slices.DeleteFunc(found, func(c string) bool { return slices.Contains(certificates, c) })...)
		}
	}
	if len(certificates) == 0 {
		return nil
	}
	bundle := b.addConfigMap(bundleVolume, map[string]string{bundleKey: strings.Join(certificates, "\n")}, nil, bundlePath)
	if size := len(bundle.Data[bundleKey]); size > corev1.MaxSecretSize {
		b.Error(ruleBundle, bundlePath, fmt.Sprintf("the certificates take %d bytes, and a ConfigMap holds 1 MiB", size), "Trust fewer certificates.")
	}
	p.restartOn(bundleVolume, bundle.hash())
	return new(configMapVolume(bundleVolume, bundle.Name, corev1.KeyToPath{Key: bundleKey, Path: bundleKey}))
}

// isInjected reports whether OpenShift fills the ConfigMap, which is then empty in Git.
func isInjected(c *configMap) bool {
	return c.Labels["config.openshift.io/inject-trusted-cabundle"] == "true" ||
		c.Annotations["service.beta.openshift.io/inject-cabundle"] == "true"
}

func (b *builder) readCertificates(source *configMap, keys []string) []string {
	var certificates []string
	known := len(b.Problems)
	for i, key := range keys {
		content, path, ok := source.file(key)
		if !ok {
			b.Error(ruleBundle, item(bundlePath+".configMapKeys", i), fmt.Sprintf("the ConfigMap %s has no key %s", source.Name, key),
				finding.DidYouMean(key, source.keys())+"List the keys that hold certificates under configMapKeys.")
			continue
		}
		found, err := parseCertificates(content)
		if err != nil {
			b.Problems = append(b.Problems, generators.Problem{
				Rule: ruleBundle, In: &source.ref, Path: path, Message: fmt.Sprintf("the CA bundle's key %s %v", key, err),
				Resolution: "Paste whole PEM certificates, each from BEGIN CERTIFICATE to END CERTIFICATE.",
			})
		}
		certificates = append(certificates, found...)
	}
	if len(certificates) == 0 && len(b.Problems) == known {
		b.Error(ruleBundle, bundlePath+".configMapName", fmt.Sprintf("the ConfigMap %s holds no certificate, so the server would trust nobody", source.Name),
			"Add a PEM certificate, or remove caBundle.")
	}
	return certificates
}

// parseCertificates keeps certificates alone, so that a key pasted beside one is not copied on.
func parseCertificates(content string) ([]string, error) {
	var certificates []string
	for block, rest := pem.Decode([]byte(content)); block != nil; block, rest = pem.Decode(rest) {
		if block.Type != "CERTIFICATE" {
			continue
		}
		if _, err := x509.ParseCertificate(block.Bytes); err != nil {
			return nil, fmt.Errorf("has an invalid certificate, number %d: %w", len(certificates)+1, err)
		}
		certificates = append(certificates, string(pem.EncodeToMemory(&pem.Block{Type: block.Type, Bytes: block.Bytes})))
	}
	switch begun := strings.Count(content, "-----BEGIN CERTIFICATE-----"); {
	case begun > len(certificates):
		return nil, errors.New("has a certificate that is cut short or damaged")
	case begun == 0 && strings.TrimSpace(content) != "":
		return nil, errors.New("holds no PEM certificate")
	}
	return certificates, nil
}

// unseenBundle mounts certificates that only the cluster has. The server
// reads one file, so an init container joins several keys.
func (b *builder) unseenBundle(p *pod, name string, keys []string) *corev1.Volume {
	if name != openDataHubBundle && b.findConfigMap("", openDataHubBundle) != nil {
		b.Warn(ruleBundle, bundlePath+".configMapName",
			fmt.Sprintf("the certificates of %s are left out, as those of %s are not at hand to join them with", openDataHubBundle, name),
			"Put both ConfigMaps' certificates among the inputs, or all of them in "+name+".")
	}
	if len(keys) == 1 {
		return new(configMapVolume(bundleVolume, name, corev1.KeyToPath{Key: keys[0], Path: bundleKey}))
	}
	var items []corev1.KeyToPath
	for _, key := range slices.Compact(slices.Sorted(slices.Values(keys))) {
		items = append(items, corev1.KeyToPath{Key: key, Path: key})
	}
	source := configMapVolume("ca-bundle-source", name, items...)
	p.addVolume(source, bundlePath)
	p.trace(item(podOutput+".initContainers", len(p.Spec.InitContainers)), bundlePath)
	p.Spec.InitContainers = append(p.Spec.InitContainers, corev1.Container{
		Name:      "ca-bundle-init",
		Image:     p.server.Image,
		Command:   []string{"/bin/sh", "-ec", `for file in /source/*; do cat "$file"; echo; done >/bundle/` + bundleKey},
		Resources: smallResources(),
		VolumeMounts: []corev1.VolumeMount{
			{Name: source.Name, MountPath: "/source", ReadOnly: true},
			{Name: bundleVolume, MountPath: "/bundle"},
		},
		SecurityContext: unprivileged(),
	})
	return new(emptyDirVolume(bundleVolume))
}
