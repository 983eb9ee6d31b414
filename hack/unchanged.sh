#!/usr/bin/env bash
# Runs a command, and fails if it changed any file that Git does not ignore.
set -euo pipefail

# A scratch index takes in uncommitted work without touching the real one.
snapshot() {
  local scratch
  scratch=$(mktemp -d)
  GIT_INDEX_FILE=$scratch/index git add --all
  GIT_INDEX_FILE=$scratch/index git write-tree
  rm -r "$scratch"
}

before=$(snapshot)
"$@"
if ! git --no-pager diff --exit-code "$before" "$(snapshot)"; then
  echo "These files were out of date. Commit what \`$*\` wrote." >&2
  exit 1
fi
