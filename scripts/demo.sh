# shellcheck shell=bash
# ./dev demo [--keep] [--no-build | --program KEELSON] [STEP...]
#
# Each scripts/demo.d/NN-STEP.sh may define two functions. `prepare` runs before keelson starts, to
# install CRDs and call demo_loops and demo_set. `show` runs once keelson is ready. Both have
# kubectl, keelson, DEMO_DIR (with the cluster's ca.crt and ca.key), DEMO_HTTP and what follows.
source scripts/lib/all.sh

demo_loops() { loops+=("$@"); }
demo_set() { settings+=(--set "$1"); }
# demo_replica NAME [ARGUMENT...]: starts keelson with the steps' loops and settings.
demo_replica() { cluster_spawn "$DEMO_DIR" "$1" keelson run "${configuration[@]}" --kubeconfig "$account" "${@:2}"; }
kubeconfig_for() { cluster_kubeconfig "$DEMO_DIR" "$@"; }
say() { printf '\n## %s\n' "$*"; }

show_command() {
  local word line='$'
  for word; do
    if [[ $word =~ ^[[:alnum:]_./:=,@+-]+$ ]]; then line+=" $word"; else line+=" ${word@Q}"; fi
  done
  printf '%s\n' "$line"
  "$@"
}

# run_steps FUNCTION
run_steps() {
  local step_file
  for step_file in "${steps[@]}"; do
    unset -f prepare show
    # shellcheck source=/dev/null
    source "$step_file"
    if declare -F "$1" >/dev/null; then "$1"; fi
  done
}

ready_or_gone() {
  ! cluster_alive "$DEMO_DIR" keelson || curl -fs --noproxy '*' "http://$DEMO_HTTP/readyz"
}

has_streamed_a_list() { [[ $(kubectl get --raw /metrics) == *apiserver_watch_list_duration_seconds_count* ]]; }

finish() {
  local status=$?
  if ((status != 0)) && [[ -s $DEMO_DIR/keelson.log ]]; then
    note "the demo failed; keelson's log ends:"
    tail -n 30 "$DEMO_DIR/keelson.log" >&2
  fi
  if ((status == 0)) && $keep; then
    say "Still running"
    printf '%s\n' "export KUBECONFIG=$KUBECONFIG" "$(command -v kubectl) get csr" \
      "$program top --address $DEMO_HTTP" "./dev control-plane down $DEMO_DIR  # stops it all"
    return
  fi
  cluster_stop "$DEMO_DIR" keelson TERM
  cluster_down "$DEMO_DIR"
  rm -rf "$DEMO_DIR"
}

keep=false rebuild=true program=build/keelson steps=() loops=() settings=()
while (($#)); do
  argument=$1
  shift
  case $argument in
  --keep) keep=true ;;
  --no-build) rebuild=false ;;
  --program)
    (($#)) || die "--program needs the path of a keelson"
    rebuild=false program=$(cd "$KEELSON_CALLED_FROM" && realpath "$1")
    shift
    ;;
  *)
    named=(scripts/demo.d/[0-9][0-9]-"$argument".sh)
    if ((${#named[@]} == 0)); then
      echo "usage: ./dev demo [--keep] [--no-build | --program KEELSON] [STEP...], where a step is one of:" >&2
      printf '%s\n' scripts/demo.d/*.sh | sed -E 's|.*/[0-9]+-(.*)\.sh|  \1|' >&2
      exit 2
    fi
    steps+=("${named[@]}")
    ;;
  esac
done
((${#steps[@]})) || steps=(scripts/demo.d/*.sh)

need_packages openssl curl jq
need_control_plane
if $rebuild; then build keelson_cli; fi
[[ -x $program ]] || die "$program has not been built"

DEMO_DIR=$(mktemp -d -t keelson-demo-XXXXXX)
mkdir "$DEMO_DIR/bin"
ln -s "$(realpath "$program")" "$DEMO_DIR/bin/keelson"
PATH=$DEMO_DIR/bin:$PATH
DEMO_HTTP=127.0.0.1:$(free_port)
export KUBECONFIG=$DEMO_DIR/kubeconfig KUBECACHEDIR=$DEMO_DIR/kubectl
trap finish EXIT
trap 'exit 130' INT TERM

note "starting etcd and kube-apiserver on loopback"
cluster_up "$DEMO_DIR" --feature-gates=WatchList=true
run_steps prepare

if ((${#loops[@]})); then
  controllers=$(printf '%s\n' "${loops[@]}" | sort -u | paste -sd,)
  configuration=(--config config.toml --controllers "$controllers" "${settings[@]}")
  say "keelson manifests --only rbac --config config.toml --controllers ... | kubectl apply -f -"
  keelson manifests --only rbac --name demo "${configuration[@]}" | kubectl apply -f -
  account=$(cluster_account_kubeconfig "$DEMO_DIR" kube-system keelson)
  say "As that ServiceAccount: keelson run --config config.toml --controllers $controllers"
  demo_replica keelson --set "http.listen=$DEMO_HTTP"
  await "keelson to become ready" ready_or_gone
  cluster_alive "$DEMO_DIR" keelson || die "keelson stopped"
  await "keelson's caches to be filled by streaming lists" has_streamed_a_list
fi
run_steps show
