# shellcheck shell=bash
# Sourced. Finds each program on PATH or installs it from conda-forge or Debian, and links it into $tools/bin.

tools=${WEBHOOK_CERTS_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/webhook-certs}
mkdir -p "$tools/bin"
[[ $PATH == "$tools/bin:"* ]] || export PATH=$tools/bin:$PATH

# from_conda FOLDER PROGRAM PACKAGE...
from_conda() {
  local folder=$tools/$1 program=$2 conda
  shift 2
  [[ -x $folder/bin/$program ]] && return
  conda=$(command -v micromamba mamba conda | head -n 1) || true
  if [[ -z $conda ]]; then
    echo "No suitable $program is on PATH ($*). Install it, or install micromamba, mamba or conda to have it fetched." >&2
    exit 1
  fi
  echo "Installing $* from conda-forge into $folder" >&2
  rm -rf "$folder"
  "$conda" create --quiet --yes --prefix "$folder" --override-channels --channel conda-forge "$@" >/dev/null
  [[ -x $folder/bin/$program ]] || { echo "conda-forge's $* has no $program." >&2; exit 1; }
}

# from_debian PROGRAM PACKAGE...: takes the program out of the first package that has it. The package is not
# installed, so this needs no root and starts no service.
from_debian() {
  local program=$1 package work apt
  command -v "$program" >/dev/null && return
  if ! command -v apt-get >/dev/null; then
    echo "No $program is on PATH. Install it; it can be fetched only on Debian and its relatives." >&2
    exit 1
  fi
  echo "Unpacking $program from Debian into $tools/bin" >&2
  work=$(mktemp -d)
  mkdir -p "$work/lists/partial"
  # Package lists of its own, since the system's may be missing or outdated.
  apt=(apt-get -qq -o "Dir::State::Lists=$work/lists" -o "Dir::Cache=$work" -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update >&2
  for package in "${@:2}"; do
    (cd "$work" && "${apt[@]}" download "$package" 2>>errors && dpkg-deb --extract "$package"_*.deb root) || continue
    [[ -x $work/root/usr/bin/$program ]] || continue
    mv "$work/root/usr/bin/$program" "$tools/bin/"
    rm -rf "$work"
    return
  done
  cat "$work/errors" >&2
  rm -rf "$work"
  echo "Could not get $program from Debian's ${*:2}." >&2
  exit 1
}

# link FOLDER PROGRAM...
link() {
  local program
  for program in "${@:2}"; do ln -sf "$tools/$1/bin/$program" "$tools/bin/$program"; done
}

# prints PATTERN COMMAND...: whether the command exists, and its output matches.
prints() { [[ $("${@:2}" 2>/dev/null) =~ $1 ]]; }

need_node() {
  prints '^v24\.([5-9]|[1-9][0-9])\.' node --version && return
  from_conda node node nodejs=24
  link node node npm npx
  hash -r
}

# need_npm MAJOR: as npm10 or npm11.
need_npm() {
  prints "^$1\\." "npm$1" --version && return
  if prints "^$1\\." npm --version; then
    ln -sf "$(command -v npm)" "$tools/bin/npm$1"
  else
    npm install --global --prefix "$tools/npm$1" --no-audit --no-fund "npm@$1" >&2
    ln -sf "$tools/npm$1/bin/npm" "$tools/bin/npm$1"
  fi
}

# need_helm MAJOR MINOR: as helm3 or helm4.
need_helm() {
  prints "^v$1\\.$2\\." "helm$1" version --short && return
  if prints "^v$1\\.$2\\." helm version --short; then
    ln -sf "$(command -v helm)" "$tools/bin/helm$1"
  else
    from_conda "helm$1" helm "kubernetes-helm=$1.$2"
    ln -sf "$tools/helm$1/bin/helm" "$tools/bin/helm$1"
  fi
}

# The oldest that we support. test/peers/helm has the newest.
need_helms() {
  need_helm 3 19
  need_helm 4 2
}

# need PROGRAM PACKAGE
need() {
  command -v "$1" >/dev/null && return
  from_conda "$2" "$1" "$2"
  link "$2" "$1"
}

kubernetes_programs=(kube-apiserver kube-controller-manager kube-scheduler kubelet kube-proxy kubectl)

need_kubernetes() {
  need etcd etcd
  prints ' v1\.34\.' kube-apiserver --version && hash "${kubernetes_programs[@]}" 2>/dev/null && return
  from_conda kubernetes kubelet kubernetes-server=1.34 kubernetes-client=1.34
  link kubernetes "${kubernetes_programs[@]}"
}

need_go() {
  prints ' go1\.(2[6-9]|[3-9][0-9])' go version && return
  from_conda go go 'go-nocgo>=1.26'
  link go go
}

# from_go FOLDER MODULE PACKAGE [STAMP...]: builds the programs of PACKAGE once for each state of the module's files,
# and sets `built` to their folder. A stamp is VARIABLE=VALUE. Run from the project's root.
from_go() {
  local module=$2 toolchain stamp flags='-s -w'
  built=$tools/$1/$(find "$module" -name 'go.*' -o -name '*.go' | sort | xargs cat | sha256sum | cut -c1-16)
  [[ -d $built ]] && return
  need_go
  echo "Building $3 of $module into $built" >&2
  rm -rf "${tools:?}/$1"
  for stamp in "${@:4}"; do flags+=" -X $stamp"; done
  # Go fetches a newer toolchain if the module names one, unless it is set up not to.
  toolchain=$(sed -n 's/^toolchain //p' "$module/go.mod")
  CGO_ENABLED=0 GOTOOLCHAIN=${toolchain:-local} go -C "$module" build -o "$built.part/" -ldflags "$flags" "$3" >&2
  mv "$built.part" "$built"
}

# pinned MODULE DEPENDENCY: its version in that go.mod.
pinned() { awk -v name="$2" '$1 == name && $2 ~ /^v/ { print $2 }' "$1/go.mod"; }

# Links each program of test/kubernetes/go.mod as PROGRAM-newest.
need_newest_kubernetes() {
  local version program stamp=k8s.io/component-base/version
  version=$(pinned test/kubernetes k8s.io/kubernetes)
  # Without its version stamped in, a server tells Helm that it is v0.0.0.
  from_go kubernetes-newest test/kubernetes tool \
    "$stamp.gitVersion=$version" "$stamp.gitMajor=1" "$stamp.gitMinor=$(cut -d. -f2 <<<"$version")"
  for program in "${kubernetes_programs[@]}"; do ln -sf "$built/$program" "$tools/bin/$program-newest"; done
}

# Puts the Helms of test/peers/helm/go.mod first on the PATH, as helm3 and helm4.
use_newest_helms() {
  local major module minor offline=helm.sh/helm/v3/pkg/chartutil.k8sVersion
  minor=$(pinned test/peers/helm k8s.io/client-go | cut -d. -f2)
  for major in 3 4; do
    module=helm.sh/helm/v$major
    # Like a released Helm 3, it must be told which Kubernetes to assume when it sees no cluster.
    from_go "helm$major-newest" test/peers/helm "$module/cmd/helm" \
      "$module/internal/version.version=$(pinned test/peers/helm "$module")" "${offline}Major=1" "${offline}Minor=$minor"
    ln -sf helm "$built/helm$major"
    PATH=$built:$PATH
  done
}

# need_peer NAME DEPENDENCY PACKAGE CRDS: builds test/peers/NAME into $tools/peers/NAME, with the dependency's CRDs.
need_peer() {
  local source
  need_go
  from_go "$1" "test/peers/$1" "$3"
  if [[ ! -d $built/crds ]]; then
    source=$(go env GOMODCACHE)/$2@$(pinned "test/peers/$1" "$2")
    install -D -m 644 -t "$built/crds" "$source/$4"/*.yaml
  fi
  mkdir -p "$tools/peers"
  ln -sfn "$built" "$tools/peers/$1"
  export PEERS=$tools/peers
}

need_cert_manager() { need_peer cert-manager github.com/cert-manager/cert-manager ./... deploy/crds; }

need_flux() { need_peer flux github.com/fluxcd/helm-controller tool config/crd/bases; }

# Python with the packages that examples/kopf pins, in $tools/kopf.
need_kopf() {
  local pins=examples/kopf/requirements.txt
  cmp --silent "$pins" "$tools/kopf/requirements.txt" && return
  from_conda kopf python python=3.12 pip
  "$tools/kopf/bin/python" -m pip install --quiet --root-user-action ignore --no-deps --requirement "$pins" >&2
  cp "$pins" "$tools/kopf/"
}

# The oldest version that the chart's kubeVersion allows, as kube-apiserver-oldest.
need_oldest_api_server() {
  from_conda kubernetes-1.29 kube-apiserver kubernetes-server=1.29
  ln -sf "$tools/kubernetes-1.29/bin/kube-apiserver" "$tools/bin/kube-apiserver-oldest"
}

# conda-forge's Prometheus has no promtool. Debian 12 has it in prometheus, and later ones in a package of its own.
need_prometheus() {
  need prometheus prometheus
  from_debian promtool promtool prometheus
}

need_gpg() {
  hash gpg gpgconf 2>/dev/null && return
  from_conda gnupg gpg gnupg
  link gnupg gpg gpgconf
}

need_registry() { from_debian docker-registry docker-registry; }

# Argo CD's one program is also its controller and its servers.
need_argo_cd() {
  need git git
  from_conda argo-cd argocd argocd-cli=3.4 redis-server
  link argo-cd argocd redis-server
}

need_kustomize() { need kustomize kustomize; }

# Run from the project's root.
need_node_modules() {
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund >&2
}
