package lock

// Image is what was read from one image. An image that is only pinned has
// nothing but a digest.
type Image struct {
	// Digest is that of the index, if the image has several platforms.
	Digest string `json:"digest"`
	// Provider is set for an external provider's image. Platforms with equal
	// content share an item.
	Provider []Provider `json:"provider,omitempty"`
	// Distribution is set for a server's image, in the same way.
	Distribution []Distribution `json:"distribution,omitempty"`
}

// Provider is the content of an external provider's image.
type Provider struct {
	// Platforms are written as in "linux/amd64".
	Platforms []string `json:"platforms"`
	// Spec is the text of lls-provider-spec.yaml.
	Spec   string  `json:"spec"`
	Wheels []Wheel `json:"wheels,omitempty"`
}

// Wheel is a Python package in a provider's image.
type Wheel struct {
	// File is the wheel's file name, which says what it runs on.
	File   string `json:"file"`
	SHA256 string `json:"sha256"`
	// Name is in its normal form: lower case, with hyphens.
	Name           string   `json:"name"`
	Version        string   `json:"version"`
	RequiresPython string   `json:"requiresPython,omitempty"`
	Requires       []string `json:"requires,omitempty"`
	// Modules maps each import path that the wheel owns to a hash of its files.
	Modules map[string]string `json:"modules,omitempty"`
	// PathFiles names the wheel's .pth files.
	PathFiles []string `json:"pathFiles,omitempty"`
}

// Distribution is the content of a server's image.
type Distribution struct {
	// Platforms are written as in "linux/amd64".
	Platforms  []string `json:"platforms"`
	Entrypoint []string `json:"entrypoint,omitempty"`
	Cmd        []string `json:"cmd,omitempty"`
	// User is as the image gives it, such as "1001:0". Empty means root.
	User string `json:"user,omitempty"`
	// Env holds NAME=value entries.
	Env []string `json:"env,omitempty"`
	// Config is nil if the image has no server config that precast can find.
	Config *Config `json:"config,omitempty"`
	// Python is nil if the image has none.
	Python *Python `json:"python,omitempty"`
	// Packages maps the normal name of each installed package to its version.
	Packages map[string]string `json:"packages,omitempty"`
	// Requires holds the requirements of those packages.
	Requires map[string][]string `json:"requires,omitempty"`
}

// Config is the server config that an image starts with.
type Config struct {
	// Path is the file in the image, or the name of the label that holds it.
	Path string `json:"path"`
	Text string `json:"text"`
}

// Python is the interpreter that runs a distribution's server.
type Python struct {
	// Command starts it inside the image.
	Command string `json:"command"`
	// Version has no patch number if the image does not show one.
	Version string `json:"version"`
	// Libc is "musl", "glibc" and a version as in "glibc 2.36", or empty if unknown.
	Libc string `json:"libc,omitempty"`
}
