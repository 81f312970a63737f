# shellcheck shell=bash
# Installs what is missing: Debian packages, and the control plane's programs.

as_root() {
  if ((EUID == 0)); then
    "$@"
  else
    have sudo || die "this needs root, and there is no sudo: $*"
    sudo "$@"
  fi
}

is_debian_12() { grep -qx 'VERSION_CODENAME=bookworm' /etc/os-release 2>/dev/null; }
is_debian_13() { grep -qx 'VERSION_CODENAME=trixie' /etc/os-release 2>/dev/null; }

need_packages() {
  # The names are Debian's. Elsewhere, CMake or the shell says what is missing.
  is_debian_12 || is_debian_13 || return 0
  local package missing=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  note "installing ${missing[*]}"
  quietly as_root apt-get update || note "the package lists could not all be refreshed"
  quietly as_root env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y --no-install-recommends "${missing[@]}"
}

need_toolchain() {
  local own=(clang-19 lld-19 catch2 libboost{,-json,-url}1.81-dev)
  if is_debian_13; then own=(g++ libcatch2-dev libboost{,-json,-url}1.83-dev); fi
  need_packages "${own[@]}" cmake ninja-build ccache pkgconf libssl-dev zlib1g-dev \
    libfmt-dev libspdlog-dev liblz4-dev libyaml-dev prometheus-cpp-dev \
    libcli11-dev libtomlplusplus-dev libre2-dev
}

# The first of micromamba, mamba and conda that is installed.
conda_program() { command -v micromamba || command -v mamba || command -v conda; }

# conda_create PREFIX PACKAGE...
conda_create() {
  local prefix=$1
  shift
  need_packages ca-certificates
  note "installing $* from conda-forge"
  rm -rf "$prefix"
  quietly "$(conda_program)" create -y -p "$prefix" --override-channels -c conda-forge "$@"
}

# install_envtest FOLDER: the control plane as controller-tools publishes it. A mirror is named by
# KEELSON_ENVTEST_URL, and another archive's digest by KEELSON_ENVTEST_SHA512.
install_envtest() {
  local folder=$1 release=envtest-v1.34.1 arch digest
  case $(uname -m) in
  x86_64)
    arch=amd64
    digest=c5e7c237ae18a8c65d0df1214b864ecd19aa9ff4f1383dbd477c202546d778c0f74efe15750ec38f57d8de26ba17cd62f404446cdd3c975399a5d4589de35cdd
    ;;
  aarch64)
    arch=arm64
    digest=bf13d2456183e66d084e28e1c9eed6a408fb77a06d8d1fd0461a7d9bc0c90b63d29ea67870b28f80d1f992acb026007d6f43987753c859c81d6a78bc1ca2c903
    ;;
  *) die "there is no control plane to download for $(uname -m); set KUBEBUILDER_ASSETS" ;;
  esac
  local releases=https://github.com/kubernetes-sigs/controller-tools/releases/download
  local url=${KEELSON_ENVTEST_URL:-$releases/$release/$release-linux-$arch.tar.gz}

  need_packages curl ca-certificates
  note "downloading $url"
  # Unpacked aside, so that an interrupted run leaves nothing that looks installed.
  local draft=$folder.draft
  rm -rf "$draft"
  mkdir -p "$draft"
  curl -fsSL --retry 2 -o "$draft/archive" "$url" ||
    die "could not download it; set KUBEBUILDER_ASSETS to a folder with etcd, kube-apiserver and kubectl"
  sha512sum --check --status <<<"${KEELSON_ENVTEST_SHA512:-$digest}  $draft/archive" ||
    die "$url does not have the expected SHA-512"
  tar -xzf "$draft/archive" -C "$draft" --no-same-owner
  rm -rf "$folder"
  mv "$draft/controller-tools/envtest" "$folder"
  rm -rf "$draft"
}

holds_control_plane() { [[ -x $1/etcd && -x $1/kube-apiserver && -x $1/kubectl ]]; }

# is_old_etcd PROGRAM: whether it is before 3.5.13, over which kube-apiserver refuses streaming lists.
is_old_etcd() {
  [[ $("$1" --version 2>/dev/null) =~ Version:\ ([0-9]+)\.([0-9]+)\.([0-9]+) ]] &&
    ((BASH_REMATCH[1] * 1000000 + BASH_REMATCH[2] * 1000 + BASH_REMATCH[3] < 3005013))
}

is_recent_etcd() { "$1" --version >/dev/null 2>&1 && ! is_old_etcd "$1"; }

# The mirrors of Debian that apt is set up with.
debian_mirrors() {
  # shellcheck disable=SC2016,SC1091 # apt fills in $(REPO_URI).
  apt-get indextargets --no-release-info --format '$(REPO_URI)' \
    "Release: $(source /etc/os-release && echo "$VERSION_CODENAME")" 'Component: main' | uniq
}

# fetch_from_debian FOLDER deb|deb-src SUITE PACKAGE...: leaves binary packages' files in
# FOLDER/unpacked, and each source in a folder of its own, under Debian's signature. The system's
# sources and lists stay as they are.
fetch_from_debian() (
  local mirror file verb=download
  if [[ $2 == deb-src ]]; then verb=source; fi
  mkdir -p "$1"/{lists/partial,cache/archives/partial,parts} && cd "$1" || exit
  local apt=(apt-get -o "Dir::Etc::sourcelist=$PWD/sources.list" -o "Dir::Etc::sourceparts=$PWD/parts"
    -o "Dir::State::lists=$PWD/lists" -o "Dir::Cache=$PWD/cache" -o Acquire::Languages=none
    -o Acquire::Retries=3 -o "APT::Sandbox::User=$(id -un)")
  for mirror in $(debian_mirrors); do
    echo "$2 [signed-by=/usr/share/keyrings/debian-archive-keyring.gpg] $mirror $3 main" >sources.list
    if quietly "${apt[@]}" update && quietly "${apt[@]}" "$verb" "${@:4}"; then
      for file in *.deb; do dpkg-deb -x "$file" unpacked || exit; done
      exit
    fi
  done
  exit 1
)

# install_etcd FOLDER: puts etcd 3.5.13 or later there, in place of any other.
install_etcd() {
  local draft=$KEELSON_CACHE/etcd.draft
  rm -rf "$draft"
  if is_debian_12 || is_debian_13; then
    note "fetching etcd from Debian 13's etcd-server package"
    { fetch_from_debian "$draft" deb trixie etcd-server && mv "$draft/unpacked/usr/bin/etcd" "$draft"; } ||
      note "Debian 13 did not supply etcd"
  fi
  is_recent_etcd "$draft/etcd" || install_envtest "$draft"
  is_recent_etcd "$draft/etcd" || die "the archive's etcd is older than 3.5.13, or does not run"
  mkdir -p "$1"
  mv -f "$draft/etcd" "$1/etcd"
  rm -rf "$draft"
}

# Puts etcd, kube-apiserver and kubectl on PATH, taking them from where the test kit would.
need_control_plane() {
  local cached=$KEELSON_CACHE/control-plane own_etcd=$KEELSON_CACHE/etcd/bin
  if [[ -n ${KUBEBUILDER_ASSETS:-} ]] && holds_control_plane "$KUBEBUILDER_ASSETS"; then
    KUBEBUILDER_ASSETS=$(realpath "$KUBEBUILDER_ASSETS")
    PATH=$KUBEBUILDER_ASSETS:$PATH
  elif ! { have etcd && have kube-apiserver && have kubectl; }; then
    if ! holds_control_plane "$cached/bin" && conda_program >/dev/null; then
      conda_create "$cached" kubernetes-server=1.34 kubernetes-client=1.34 etcd ||
        note "conda-forge did not supply the control plane"
    fi
    holds_control_plane "$cached/bin" || install_envtest "$cached/bin"
    PATH=$cached/bin:$PATH
  fi

  local etcd
  etcd=$(command -v etcd)
  is_old_etcd "$etcd" || return 0
  # One that is in the cache is ours to replace. Any other is only passed over.
  if [[ $etcd == "$cached/bin/etcd" ]]; then own_etcd=$cached/bin; fi
  if ! is_recent_etcd "$own_etcd/etcd"; then
    note "$etcd is older than 3.5.13, which streaming lists need"
    install_etcd "$own_etcd"
  fi
  PATH=$own_etcd:$PATH
  # Or the test kit would keep to the etcd in it.
  unset KUBEBUILDER_ASSETS
}

# Puts prometheus and promtool on PATH. Installing Debian's package would start a server.
need_prometheus() {
  local folder=$KEELSON_CACHE/tools/bin draft=$KEELSON_CACHE/prometheus.draft from=(bookworm prometheus)
  PATH=$PATH:$folder
  if have prometheus && have promtool; then return; fi
  if is_debian_13; then from=(trixie prometheus promtool); elif ! is_debian_12; then return; fi
  note "fetching Prometheus from Debian's package"
  rm -rf "$draft"
  fetch_from_debian "$draft" deb "${from[@]}" || die "Debian did not supply Prometheus"
  mkdir -p "$folder"
  mv -f "$draft"/unpacked/usr/bin/{prometheus,promtool} "$folder"
  rm -rf "$draft"
}

# Puts helm on PATH, if it is there already or conda-forge can be asked. The chart's tests say that
# they were skipped without it.
need_helm() {
  local prefix=$KEELSON_CACHE/helm
  PATH=$PATH:$prefix/bin
  if ! have helm && conda_program >/dev/null; then
    conda_create "$prefix" kubernetes-helm || note "conda-forge did not supply Helm"
  fi
}

need_test_tools() {
  local tpm=libtss2-tcti-swtpm0
  if is_debian_13; then tpm+=t64; fi
  need_packages openssl curl jq swtpm tpm2-tools "$tpm" zsh fish
  need_prometheus
  need_helm
  need_control_plane
}
