# shellcheck shell=bash
source scripts/lib/common.sh
source scripts/lib/install.sh
source scripts/lib/cmake.sh
source scripts/lib/static.sh
source scripts/lib/image.sh
source scripts/lib/cluster.sh
