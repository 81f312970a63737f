# shellcheck shell=bash
# Times `keelson wait` and `kubectl wait` on the same 200 ready Pods on a real API server, whose
# audit log counts their requests. Fails unless keelson takes at most 10 and 1/50 of the time.
source scripts/lib/all.sh

readonly pods=200
[[ -x build/keelson ]] || die "build/keelson has not been built"
need_packages jq
dir=$(mktemp -d -t keelson-wait-XXXXXX)
trap 'cluster_down "$dir"; rm -rf "$dir"' EXIT
export KUBECONFIG=$dir/kubeconfig KUBECACHEDIR=$dir/kubectl

printf '%s\n' 'apiVersion: audit.k8s.io/v1' 'kind: Policy' 'rules: [{level: Metadata}]' >"$dir/audit.yaml"
cluster_up "$dir" "--audit-policy-file=$dir/audit.yaml" "--audit-log-path=$dir/audit.log"

# pods_with MEMBER
pods_with() {
  local number
  for ((number = 0; number < pods; number++)); do
    printf '%s\n' --- 'apiVersion: v1' 'kind: Pod' "metadata: {name: pod-$number}" "$1"
  done
}
pods_with 'spec: {containers: [{name: app, image: app}]}' >"$dir/pods.yaml"
quietly kubectl apply --server-side -f "$dir/pods.yaml"
pods_with 'status: {phase: Running, conditions: [{type: Ready, status: "True"}]}' |
  quietly kubectl apply --server-side --subresource=status -f -

# measure USER COMMAND...: sets `milliseconds` and `requests`, and prints them.
measure() {
  local kubeconfig started
  kubeconfig=$(cluster_kubeconfig "$dir" "$1" system:masters)
  started=$(date +%s%N)
  KUBECONFIG=$kubeconfig quietly "${@:2}"
  milliseconds=$((($(date +%s%N) - started) / 1000000))
  requests=$(jq -n --arg user "$1" '[inputs | select(.user.username == $user) | .auditID] | unique | length' "$dir/audit.log")
  printf '%-13s %d ready Pods: %6d ms, %3d requests\n' "$1 wait" $pods "$milliseconds" "$requests"
}

measure kubectl kubectl wait --for=condition=Ready --timeout=10m -f "$dir/pods.yaml"
theirs=$milliseconds
measure keelson build/keelson wait -f "$dir/pods.yaml"
((requests > 0 && requests <= 10)) || die "keelson wait made $requests requests"
((milliseconds * 50 <= theirs)) || die "keelson wait took more than 1/50 of kubectl's time"
