#!/usr/bin/env bash
# Installs the programs that the tests or the linters need into .tools, unless they are on PATH.
#
#   tools.sh test|lint|api|bench   install one set
#   tools.sh assets                print the folder that holds kube-apiserver and etcd
set -euo pipefail

tools=$(cd "$(dirname "$0")/.." && pwd)/.tools
PATH=$PATH:$tools/bin
kubernetes=1.34.3

have() { command -v "$1" >/dev/null; }

# conda_install PACKAGE PROGRAM...
# Each package has a prefix of its own, so that one's choice of Python cannot rule out another.
conda_install() {
  local prefix=$tools/conda/${1%%=*} program
  if [ ! -e "$prefix/bin/$2" ]; then
    micromamba create --yes --quiet --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2
  fi
  mkdir -p "$tools/bin"
  for program in "${@:2}"; do ln -sf "$prefix/bin/$program" "$tools/bin/"; done
}

# need PROGRAM CONDA_PACKAGE [GO_PACKAGE]
need() {
  if have "$1"; then
    return
  elif have micromamba; then
    conda_install "$2" "$1"
  elif [ $# -eq 3 ]; then
    GOBIN=$tools/bin go install "$3"
  else
    echo "$1 is needed: install it, or install micromamba and run this again" >&2
    exit 1
  fi
}

assets() {
  if [ -n "${KUBEBUILDER_ASSETS:-}" ]; then
    echo "$KUBEBUILDER_ASSETS"
  elif [ -x "$tools/bin/kube-apiserver" ] && [ -x "$tools/bin/etcd" ]; then
    echo "$tools/bin"
  elif have micromamba; then
    conda_install "kubernetes-server=$kubernetes" kube-apiserver
    conda_install etcd etcd
    echo "$tools/bin"
  else
    GOBIN=$tools/bin go install sigs.k8s.io/controller-runtime/tools/setup-envtest@latest
    "$tools/bin/setup-envtest" use "${kubernetes%.*}" --bin-dir "$tools/envtest" --print path
  fi
}

# The providers' installer is tested on the system's own Python too, which only the system's packages can complete.
need_python() {
  local packages=(python3 python3-pip python3-venv python3-yaml)
  if "${PRECAST_MANAGED_PYTHON:-/usr/bin/python3}" -c 'import ensurepip, pip, yaml' 2>/dev/null; then
    return
  elif [ "$(id -u)" = 0 ] && have apt-get; then
    apt-get update --quiet && apt-get install --yes --quiet "${packages[@]}"
  else
    echo "The tests need the system's Python with pip and PyYAML: install ${packages[*]}, or their equivalents" >&2
    exit 1
  fi
}

# The tests hold precast's results to these two, and the benchmark its speed.
need_peers() {
  need kustomize kustomize=5.8.1 sigs.k8s.io/kustomize/kustomize/v5@v5.8.1
  need conftest conftest=0.68.0 github.com/open-policy-agent/conftest@v0.68.0
}

case ${1:-} in
assets)
  assets
  ;;
test)
  PATH=$PATH:$(assets)
  need_python
  need kube-controller-manager "kubernetes-server=$kubernetes"
  need kubectl "kubernetes-client=$kubernetes"
  need_peers
  ;;
lint)
  need golangci-lint golangci-lint=2.12.2 github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.12.2
  need cue cue=0.16.1 cuelang.org/go/cmd/cue@v0.16.1
  need actionlint actionlint=1.7.12 github.com/rhysd/actionlint/cmd/actionlint@v1.7.12
  need ruff ruff=0.16.9
  need mypy mypy=2.3.0
  ;;
api)
  have apidiff || GOBIN=$tools/bin go install golang.org/x/exp/cmd/apidiff@v0.0.0-20260908205506-85c1c2202aba
  ;;
bench)
  need_peers
  need helm kubernetes-helm=4.2.0 helm.sh/helm/v4/cmd/helm@v4.2.0
  ;;
*)
  echo "usage: $0 test|lint|api|bench|assets" >&2
  exit 2
  ;;
esac
