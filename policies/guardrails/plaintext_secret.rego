# METADATA
# description: >-
#   A Secret's values are in the repository unencrypted. Base64 is not encryption.
package guardrail.plaintext_secret

warn contains {
	"msg": "its values are readable by everyone who can read the repository",
	"resolution": "Replace it with an ExternalSecret or a SealedSecret, or encrypt it with SOPS. Change any value that was already pushed.",
	# A finding quotes its line, so it must not point at the values.
	"path": "kind",
} if {
	input.apiVersion == "v1"
	input.kind == "Secret"
	some field in ["data", "stringData"]
	some value in input[field]
	value != ""
	not encrypted(value)
}

encrypted(value) if {
	input.sops
	is_string(value)
	startswith(value, "ENC[")
}
