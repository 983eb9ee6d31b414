package guardrail.plaintext_secret_test

import data.guardrail.plaintext_secret

fields(secret) := [r.path | some r in results] if {
	results := plaintext_secret.warn with input as object.union({"kind": "Secret"}, secret)
}

test_one_warning_for_many_values if fields({"data": {"a": "eA==", "b": "eQ=="}}) == ["data"]

test_string_data if fields({"stringData": {"a": "x"}}) == ["stringData"]

test_secret_that_the_cluster_fills if fields({"data": {"token": ""}}) == []

test_encrypted if fields({"sops": {}, "data": {"a": "ENC[AES256_GCM,data:x]"}}) == []

test_partly_encrypted if fields({"sops": {}, "data": {"a": "ENC[AES256_GCM,data:x]"}, "stringData": {"b": "x"}}) == ["stringData"]

test_config_map if fields({"kind": "ConfigMap", "data": {"a": "x"}}) == []
