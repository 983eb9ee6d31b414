# What the guardrails for pods share: the pod spec of any built-in workload.
package guardrail.pod

path := ["spec"] if input.kind == "Pod"

else := ["template", "spec"] if input.kind == "PodTemplate"

else := ["spec", "jobTemplate", "spec", "template", "spec"] if input.kind == "CronJob"

else := ["spec", "template", "spec"]

spec := object.get(input, path, {})

containers := [{"path": array.concat(path, [list, i]), "spec": container} |
	some list in ["initContainers", "containers"]
	some i, container in spec[list]
]
