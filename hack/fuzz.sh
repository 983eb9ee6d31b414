#!/usr/bin/env bash
# Runs each fuzz target for the given time. Go keeps a failing input in the package's testdata, where it becomes a test.
set -euo pipefail

grep -rEo --include='*_test.go' '^func Fuzz\w+' generators internal | sort | while IFS=: read -r file declaration; do
  # By default Go may spend a minute on shortening each input that reaches new code.
  go test -run '^$' -fuzz "^${declaration#func }\$" -fuzztime "$1" -fuzzminimizetime 200x "./$(dirname "$file")"
done
