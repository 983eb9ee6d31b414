package generators

import "strings"

// Mirror returns an image reference as the cluster pulls it: with its longest
// mirrored prefix replaced, and its tag and digest kept.
func (c Cluster) Mirror(image string) string {
	if len(c.ImageMirrors) == 0 {
		return image
	}
	full, result, longest := qualified(image), image, 0
	for from, to := range c.ImageMirrors {
		prefix := strings.TrimSuffix(from, "/")
		rest, ok := strings.CutPrefix(full, prefix)
		// After a bare host, a colon starts a port and so another registry.
		boundary := rest == "" || rest[0] == '/' || strings.Contains(prefix, "/") && (rest[0] == ':' || rest[0] == '@')
		if ok && boundary && len(from) > longest {
			result, longest = strings.TrimSuffix(to, "/")+rest, len(from)
		}
	}
	return result
}

// qualified spells out the registry and library that a short reference such as "redis:7" implies.
func qualified(image string) string {
	const hub = "docker.io"
	host, name, hasSlash := strings.Cut(image, "/")
	switch {
	case !hasSlash || !strings.ContainsAny(host, ".:") && host != "localhost":
		name = image
	case host != hub && host != "index."+hub:
		return image
	}
	if !strings.Contains(name, "/") {
		name = "library/" + name
	}
	return hub + "/" + name
}
