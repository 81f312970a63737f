# shellcheck shell=bash
# ./dev build
source scripts/lib/all.sh

build keelson_installable
note "built build/keelson and build/keelson-bench; 'cmake --install build' installs them"
