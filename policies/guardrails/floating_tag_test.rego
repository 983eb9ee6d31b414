package guardrail.floating_tag_test

import data.guardrail.floating_tag

pod(image) := {"apiVersion": "v1", "kind": "Pod", "spec": {"containers": [{"name": "a", "image": image}]}}

test_floats[image] if {
	some image in ["nginx", "nginx:latest", "example.com:5000/nginx", "example.com/a:main", "a:latest-gpu", "a:ubi9-latest"]
	count(floating_tag.warn) == 1 with input as pod(image)
}

test_pinned[image] if {
	some image in ["nginx:1.27", "example.com:5000/latest:1.0", "nginx:latest@sha256:00", "nginx@sha256:00", "a:main-4f2c1d"]
	count(floating_tag.warn) == 0 with input as pod(image)
}

test_names_the_init_container_of_a_cron_job if {
	spec := {"containers": [{"image": "a:1"}], "initContainers": [{"image": "a:1"}, {"image": "b"}]}
	results := floating_tag.warn with input as {"apiVersion": "batch/v1", "kind": "CronJob", "spec": {"jobTemplate": {"spec": {"template": {"spec": spec}}}}}
	[r.path | some r in results] == [["spec", "jobTemplate", "spec", "template", "spec", "initContainers", 1, "image"]]
}

test_custom_kind_of_the_same_name if {
	count(floating_tag.warn) == 0 with input as object.union(pod("nginx"), {"apiVersion": "example.com/v1"})
}
