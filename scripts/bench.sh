# shellcheck shell=bash
# ./dev bench [ARGUMENT...]
source scripts/lib/all.sh

build keelson_installable
if (($#)); then exec build/keelson-bench "$@"; fi

for scenario in sync events patch; do build/keelson-bench "$scenario"; done
for script in bench/*.sh; do bash "$script"; done
