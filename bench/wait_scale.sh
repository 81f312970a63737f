# shellcheck shell=bash
# The CPU time of `keelson wait` for 500 Deployments and for 5,000, each with a ReplicaSet and a
# Pending Pod, on a real API server. Fails if ten times as many take more than 15 times as much.
source scripts/lib/all.sh

readonly sizes=(500 5000) runs=3
[[ -x build/keelson ]] || die "build/keelson has not been built"
need_packages jq
dir=$(mktemp -d -t keelson-wait-XXXXXX)
trap 'cluster_down "$dir"; rm -rf "$dir"' EXIT
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/kubectl
cluster_up "$dir"

readonly pod='{"containers": [{"name": "app", "image": "app"}]}'
readonly workload='{"selector": {"matchLabels": {"a": "b"}},
  "template": {"metadata": {"labels": {"a": "b"}}, "spec": '$pod'}}'

# children_of_input APIVERSION KIND SPEC
children_of_input() {
  jq -c --arg version "$1" --arg kind "$2" --argjson spec "$3" '{apiVersion: $version, kind: $kind, spec: $spec,
    metadata: {name: .metadata.name, ownerReferences: [{apiVersion, kind, controller: true} + (.metadata | {name, uid})]}}'
}

for size in "${sizes[@]}"; do
  quietly kubectl create namespace "n$size"
  jq -nc --argjson size "$size" --argjson spec "$workload" 'range($size) |
    {apiVersion: "apps/v1", kind: "Deployment", metadata: {name: "web-\(.)"}, spec: $spec}' >"$dir/$size.json"
  create=(kubectl create -n "n$size" --validate=false -o json -f -)
  "${create[@]}" <"$dir/$size.json" | children_of_input apps/v1 ReplicaSet "$workload" |
    "${create[@]}" | children_of_input v1 Pod "$pod" | "${create[@]}" >/dev/null
  sed -i 's/^/--- /' "$dir/$size.json"
done

# compare LABEL EXIT-CODE ARGUMENT...: by the least of several runs.
compare() {
  local size run code least=() TIMEFORMAT='%3U %3S'
  for size in "${sizes[@]}"; do
    for ((run = 0; run < runs; run++)); do
      code=0
      { time build/keelson wait -n "n$size" -f "$dir/$size.json" "${@:3}" &>/dev/null; } 2>>"$dir/times" || code=$?
      ((code == $2)) || die "keelson wait ended with $code"
    done
    least+=("$(tail -n $runs "$dir/times" | awk '{printf "%d\n", 1000 * ($1 + $2)}' | sort -n | sed -n 1p)")
  done
  printf '%-22s %5d ms, then %5d ms of CPU\n' "$1:" "${least[@]}"
  ((least[1] <= 15 * least[0])) || die "that is more than 15 times as much"
}

compare "stalled, looking once" 3 --timeout 0
compare "stalled, for 5 s" 3 --timeout 5s
for size in "${sizes[@]}"; do
  sed 's/^--- //' "$dir/$size.json" | jq -c 'del(.spec) | .status = {observedGeneration: 1, replicas: 1,
    updatedReplicas: 1, readyReplicas: 1, availableReplicas: 1, conditions: [{type: "Available", status: "True"},
    {type: "Progressing", status: "True", reason: "NewReplicaSetAvailable"}]}' |
    quietly kubectl apply -n "n$size" --server-side --subresource=status --validate=false -f -
done
compare "ready" 0
