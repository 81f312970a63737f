# shellcheck shell=bash
# `keelson status` and `keelson wait`, with this script standing in for the Job controller.

show() {
  local release=$DEMO_DIR/release.yaml finisher
  cat >"$release" <<'YAML'
apiVersion: v1
kind: ConfigMap
metadata: {name: settings}
---
apiVersion: batch/v1
kind: Job
metadata: {name: migrate}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: migrate, image: migrate}]
YAML
  say "A pipeline waits for a release, whose Job completes a second from now"
  quietly kubectl apply -f "$release"
  show_command keelson status -f "$release"
  sleep 1 && quietly kubectl patch job migrate --subresource=status --type=merge -p '
    status:
      startTime: "2025-01-01T00:00:00Z"
      completionTime: "2025-01-01T00:00:01Z"
      succeeded: 1
      conditions: [{type: SuccessCriteriaMet, status: "True"}, {type: Complete, status: "True"}]' &
  finisher=$!
  show_command keelson wait -f "$release" -o events
  wait $finisher
}
