# shellcheck shell=bash

prepare() {
  keelson manifests --only crds --controllers resource-override,cluster-resource-override |
    kubectl apply -f - >/dev/null
  demo_loops resource-override cluster-resource-override
}

show() {
  say "resource-override: three edits of one override, and only the last snapshot is latest"
  local index=0 replicas
  for replicas in 3 5 3; do
    kubectl apply -f - >/dev/null <<YAML
apiVersion: placement.kubernetes-fleet.io/v1alpha1
kind: ResourceOverride
metadata: {name: web}
spec:
  resourceSelectors: [{group: apps, version: v1, kind: Deployment, name: web}]
  policy:
    overrideRules:
    - jsonPatchOverrides: [{op: replace, path: /spec/replicas, value: $replicas}]
YAML
    await "snapshot web-$index" kubectl get resourceoverridesnapshot "web-$index"
    index=$((index + 1))
  done
  show_command kubectl get resourceoverridesnapshots -L kubernetes-fleet.io/is-latest-snapshot
}
