#!/usr/bin/env bash
# Installs the programs that the tests or the linters need into .tools, unless they are on PATH.
#
#   tools.sh test|lint|bench|node|browser   install one set
#   tools.sh assets                         print the folder that holds kube-apiserver and etcd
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

need_browser() {
  if have chromium; then
    return
  elif [ "$(id -u)" = 0 ] && have apt-get; then
    apt-get update --quiet && apt-get install --yes --quiet --no-install-recommends chromium fonts-dejavu-core
  else
    echo "The page's tests need Chromium on PATH, under the name chromium" >&2
    exit 1
  fi
}

# The tests hold precast's results to these programs, and the benchmark its speed.
need_peers() {
  need helm kubernetes-helm=4.2.0 helm.sh/helm/v4/cmd/helm@v4.2.0
  need kustomize kustomize=5.8.1 sigs.k8s.io/kustomize/kustomize/v5@v5.8.1
  need flux flux=2.8.8
  need conftest conftest=0.68.0 github.com/open-policy-agent/conftest@v0.68.0
}

# debian_unpack ROOT PACKAGE...
# Installing containerd would start it as a service, so packages are only unpacked.
debian_unpack() {
  local root=$1 cache=$tools/node/apt folder file
  local apt=(apt-get --quiet=2 -o "Dir::State::lists=$cache/lists" -o "Dir::Cache=$cache" -o APT::Sandbox::User=root)
  if [ ! -d "$cache" ]; then
    mkdir -p "$cache/lists/partial"
    "${apt[@]}" update
  fi
  (cd "$cache" && "${apt[@]}" download "${@:2}")
  # Releases differ in which of these files they keep under /usr.
  for folder in bin sbin lib lib64; do
    mkdir -p "$root/usr/$folder"
    ln -sfn "usr/$folder" "$root/$folder"
  done
  for file in "$cache"/*.deb; do
    dpkg-deb --fsys-tarfile "$file" | tar -x --keep-directory-symlink -C "$root"
    rm "$file"
  done
}

# node_programs ROOT unpacks the container runtime and what its network needs.
node_programs() {
  local program
  debian_unpack "$1" containerd runc libseccomp2 containernetworking-plugins busybox-static iptables libxtables12 libnftnl11 libmnl0
  for program in iptables iptables-save iptables-restore; do
    ln -s xtables-nft-multi "$1/sbin/$program"
  done
  (cd "$1" && ln -s usr/lib/*-linux-gnu libraries)
}

# base_layer FILE writes the lowest layer of the node's images: a shell, a C library, and the folders of Llama Stack's image.
base_layer() {
  local root=$tools/node/base applet
  debian_unpack "$root" busybox-static dash libc6
  for applet in $("$root/bin/busybox" --list); do
    [ -e "$root/bin/$applet" ] || ln -s busybox "$root/bin/$applet"
  done
  install -d -m 1777 "$root/tmp"
  install -d -m 700 "$root/root"
  install -d -m 775 "$root/.llama" "$root/.cache"
  echo root:x:0:0:root:/root:/bin/sh >"$root/etc/passwd"
  tar -cf "$1" -C "$root" --exclude=share --exclude=gconv .
  rm -r "$root"
}

# python_layer FILE writes the stand-in server's Python, under /usr/local as in Llama Stack's image.
python_layer() {
  local root=$tools/node/python
  micromamba create --yes --quiet --prefix "$root/usr/local" --relocate-prefix /usr/local --override-channels --channel conda-forge \
    python=3.12 pip pyyaml uvicorn >&2
  tar -cf "$1" -C "$root" --exclude=usr/local/{share,include,conda-meta} --exclude='*.a' usr
  rm -r "$root"
}

# The node needs these releases of its programs, so it takes none from PATH.
need_node() {
  local node=$tools/node recipe
  if ! have micromamba || ! have apt-get; then
    echo "The node needs Debian or Ubuntu, and micromamba" >&2
    exit 1
  fi
  conda_install "kubernetes-server=$kubernetes" kube-apiserver kube-controller-manager kube-scheduler kube-proxy kubelet
  conda_install "kubernetes-client=$kubernetes" kubectl
  conda_install etcd etcd
  recipe=$(declare -f debian_unpack node_programs base_layer python_layer)
  if [ "$(cat "$node/recipe" 2>/dev/null)" = "$recipe" ]; then
    return
  fi
  umask 022
  rm -rf "$node"
  node_programs "$node/root"
  base_layer "$node/base.tar"
  python_layer "$node/python.tar"
  rm -r "$node/apt"
  echo "$recipe" >"$node/recipe"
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
bench)
  need_peers
  have kubeconform || GOBIN=$tools/bin go install github.com/yannh/kubeconform/cmd/kubeconform@v0.7.0
  ;;
node)
  need_node
  ;;
browser)
  need_browser
  ;;
*)
  echo "usage: $0 test|lint|bench|node|browser|assets" >&2
  exit 2
  ;;
esac
