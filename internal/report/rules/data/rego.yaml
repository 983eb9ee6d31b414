rego/compile: >-
  A Rego file does not parse or compile. Both Rego v1 and v0 are read.
rego/impure: >-
  A policy calls a built-in that depends on the network, the clock, chance or the environment.
  These are off, so that the same commit always gets the same verdict.
rego/never-runs: >-
  A rule or package compiles and can never report anything, for instance because its name is misspelt or it reads data that nothing defines.
rego/package-as-namespace: >-
  --namespace has the name of a Rego package. In conftest that flag picks a package, and in precast it moves the objects.
rego/evaluation: >-
  A rule failed while it ran, or gave a result that is neither a string nor an object with "msg".
rego/time-limit: >-
  Rego passed a limit on one object or cluster, and was stopped: 25 million expressions, 512 MiB, or 10 seconds for one rule.
rego/data: >-
  A data file cannot be read, has no map at its top, or sets a value that another data file sets too.
rego/builtin-error: >-
  A built-in failed on a value. Rego treats that as undefined, so the rule passed the object without checking it.
rego/deny: >-
  A deny or violation rule of the project's own Rego gave a result. A waiver can name one rule, as in rego/deny:main.deny_root.
rego/warn: >-
  A warn rule of the project's own Rego gave a result. A waiver can name one rule, as in rego/warn:main.warn.
