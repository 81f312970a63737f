# shellcheck shell=bash

prepare() {
  keelson manifests --only crds --controllers kubedns-defaults | kubectl apply -f - >/dev/null
  demo_loops kubedns-defaults
}

show() {
  say "kubedns-defaults: a kOps Cluster's DNS settings are completed, and a mistake is reported"
  kubectl apply -f - >/dev/null <<YAML
apiVersion: kops.k8s.io/v1alpha2
kind: Cluster
metadata: {name: shop}
spec: {cloudProvider: aws, serviceClusterIPRange: 10.96.0.0/12}
YAML
  await "the result" kubectl get configmap shop-kubedns
  show_command kubectl get configmap shop-kubedns -o 'jsonpath={.data.kubeDNS\.json}{"\n"}'
  show_command kubectl patch cluster shop --type=merge \
    -p '{"spec":{"kubeDNS":{"memoryLimit":"lots"}}}'
  await "the Warning" \
    sh -c 'kubectl get events --field-selector reason=InvalidCluster -o name | grep -q .'
  show_command kubectl events --for cluster/shop
}
