# shellcheck shell=bash
# ./dev test [CTEST-ARGUMENT...]
source scripts/lib/all.sh

need_test_tools
# shellcheck disable=SC2119 # No target means all of them.
build
run_ctest build "$@"
