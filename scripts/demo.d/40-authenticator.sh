# shellcheck shell=bash

prepare() {
  keelson manifests --only crds --controllers authenticator | kubectl apply -f - >/dev/null
  demo_set loops.authenticator.account_id=123456789012
  demo_loops authenticator
}

show() {
  say "authenticator: a ControlPlane gets its DaemonSet, which comes back when deleted"
  kubectl apply -f - >/dev/null <<YAML
apiVersion: kit.k8s.sh/v1alpha1
kind: ControlPlane
metadata: {name: guest}
YAML
  await "the ControlPlane to be ready" \
    kubectl wait --for=condition=Ready --timeout=0 controlplane/guest
  show_command kubectl delete daemonset guest-authenticator
  await "the DaemonSet to come back" kubectl get daemonset guest-authenticator
  show_command kubectl get controlplane/guest configmap/guest-auth-config \
    daemonset/guest-authenticator
}
