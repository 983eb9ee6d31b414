#!/usr/bin/env bash
# Fails if the exported Go API would break a program that was written against the last release.
# The release's API is kept as export data, so this needs no Git history and no network.
#
#   apidiff.sh          compare
#   apidiff.sh record   in a checkout of a release, write its export data
set -euo pipefail
cd "$(dirname "$0")/.."

module=$(go list -m)
released=internal/testing/release/testdata/0.1.0/api
status=0

for folder in generators lock maas policies schemas; do
  if [ "${1:-}" = record ]; then
    apidiff -m -w "$released/$folder.export" "$module/$folder"
    continue
  fi
  changes=$(apidiff -m -incompatible "$released/$folder.export" "$module/$folder")
  # grep prints the changes that are not listed as harmless, and fails if there are none.
  if [ -n "$changes" ] && grep -vxF -f hack/apidiff-harmless.txt <<<"$changes"; then
    echo "These changes under $folder/ break programs that were written against the last release." >&2
    status=1
  fi
done
exit $status
