# shellcheck shell=bash
# ./dev bench [compare|targets|suite|wait|wait-scale|SCENARIO] [ARGUMENT...]
source scripts/lib/all.sh

build keelson_installable
root=$PWD
case ${1:-all} in
wait) exec bash bench/wait.sh ;;
wait-scale) exec bash bench/wait_scale.sh ;;
suite) shift ;;
all | compare | targets | --runs* | --shrink* | --out* | --pods-from*) ;;
*) cd "${KEELSON_CALLED_FROM:-.}" && exec "$root/build/keelson-bench" "$@" ;;
esac

need_control_plane
cd "${KEELSON_CALLED_FROM:-.}" && exec "$root/build/keelson-bench" suite --out "$root/build/bench-results" "$@"
