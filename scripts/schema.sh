# shellcheck shell=bash
# ./dev schema [SUITE | FOLDER RELEASE]
source scripts/lib/all.sh

need_packages python3
if (($# == 2)); then
  folder=$(cd "${KEELSON_CALLED_FROM:-.}" && realpath -m "$1") release=$2
elif (($# < 2)) && is_debian_12; then
  work=$(mktemp -d)
  trap 'rm -rf "$work"' EXIT
  note "fetching Kubernetes' API packages from Debian ${1:-forky}"
  unpack_debian_packages "$work" "${1:-forky}" golang-k8s-api-dev golang-k8s-apimachinery-dev ||
    die "Debian ${1:-forky} did not supply them"
  folder=$work/unpacked/usr/share/gocode/src/k8s.io
  # Version 0.N of the packages is Kubernetes 1.N.
  release=1.$(dpkg-deb -f "$work"/golang-k8s-api-dev_*.deb Version | cut -d. -f2)
else
  die "give a folder with clones of Kubernetes' api and apimachinery, and their release, such as 1.36"
fi
python3 -B scripts/schema/generate.py "$folder" "$release"
note "generated from Kubernetes $release"
