name: release

on:
  push:
    tags: ["v*"]

permissions:
  contents: write

jobs:
  draft:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
    - uses: actions/checkout@v5
      with:
        persist-credentials: false
    - uses: actions/setup-go@v6
      with:
        go-version: stable
    # `go install` and the action report the number in the source, whatever the tag is.
    - name: Check that the tag is the source's version
      run: grep -F "Number = \"${GITHUB_REF_NAME#v}\"" internal/core/version/version.go
    - run: make dist
    - name: Draft the release
      run: gh release create "$GITHUB_REF_NAME" dist/* --draft --verify-tag --generate-notes
      env:
        GH_TOKEN: ${{ github.token }}
