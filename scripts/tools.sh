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

# need_helm MAJOR PATTERN: as helm3 or helm4.
need_helm() {
  prints "$2" "helm$1" version --short && return
  if prints "$2" helm version --short; then
    ln -sf "$(command -v helm)" "$tools/bin/helm$1"
  else
    from_conda "helm$1" helm "kubernetes-helm=$1"
    ln -sf "$tools/helm$1/bin/helm" "$tools/bin/helm$1"
  fi
}

need_helms() {
  need_helm 3 '^v3\.(19|[2-9][0-9])\.'
  need_helm 4 '^v4\.'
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

# Builds the Kubernetes of test/kubernetes/go.mod, once, and links each program as PROGRAM-newest.
# Run from the project's root.
need_newest_kubernetes() {
  local folder version minor program stamp=k8s.io/component-base/version
  folder=$tools/kubernetes-newest/$(cat test/kubernetes/go.{mod,sum} | sha256sum | cut -c1-16)
  if [[ ! -d $folder ]]; then
    need_go
    version=$(go -C test/kubernetes list -m -f '{{.Version}}' k8s.io/kubernetes)
    minor=$(cut -d. -f2 <<<"$version")
    echo "Building Kubernetes $version into $folder" >&2
    rm -rf "$tools/kubernetes-newest"
    # Without its version stamped in, a server tells Helm that it is v0.0.0.
    CGO_ENABLED=0 go -C test/kubernetes build -o "$folder.part/" \
      -ldflags "-s -w -X $stamp.gitVersion=$version -X $stamp.gitMajor=1 -X $stamp.gitMinor=$minor" tool >&2
    mv "$folder.part" "$folder"
  fi
  for program in "${kubernetes_programs[@]}"; do ln -sf "$folder/$program" "$tools/bin/$program-newest"; done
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

# Flux's post-renderer is Kustomize, which stands in for it.
need_kustomize() { need kustomize kustomize; }

# Run from the project's root.
need_node_modules() {
  [[ node_modules/.package-lock.json -nt package-lock.json ]] || npm ci --ignore-scripts --no-audit --no-fund >&2
}
