# METADATA
# description: >-
#   An image has no digest, and no tag or one such as latest or main. What runs can then change without a commit.
package guardrail.floating_tag

import data.guardrail.pod

warn contains {
	"msg": sprintf("the image %s can change without a commit: it has %s", [image, reason]),
	"resolution": "Use a version tag or a digest. For a distribution's image, run precast lock --all.",
	"path": array.concat(container.path, ["image"]),
} if {
	some container in pod.containers
	image := container.spec.image
	not contains(image, "@")
	reason := floats(image)
}

# A colon before the last slash belongs to the registry's port.
floats(image) := "no tag" if {
	not regex.match(`:[^/]+$`, image)
} else := "a tag that moves" if {
	regex.match(`:(([^/]*[-_.])?latest([-_.][^/]*)?|main|master|stable|edge|nightly|dev|develop|canary)$`, image)
}
