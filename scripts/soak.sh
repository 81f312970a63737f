# shellcheck shell=bash
# ./dev soak [--minutes N]
source scripts/lib/all.sh

minutes=30
if (($# == 2)) && [[ $1 == --minutes && $2 =~ ^[1-9][0-9]{0,2}$ ]]; then
  minutes=$2
elif (($#)); then
  echo "usage: ./dev soak [--minutes N], where N is from 1 to 999" >&2
  exit 2
fi

need_control_plane
build test_soak
note "soaking for $minutes minutes, or one round of faults if that is longer"
# An interrupted run cannot clear away its own control plane's files.
scratch=$(mktemp -d -t keelson-soak-XXXXXX)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 130' INT TERM
TMPDIR=$scratch KEELSON_SOAK_MINUTES=$minutes build/tests/test_soak '[long]'
