# shellcheck shell=bash
# Kubelets ask for certificates; the approvers and the signer answer.

prepare() {
  demo_loops node-certificate-approver istiod-certificate-approver oidc-certificate-approver \
    certificate-signer
  demo_set "loops.certificate-signer.ca_cert=$DEMO_DIR/ca.crt"
  demo_set "loops.certificate-signer.ca_key=$DEMO_DIR/ca.key"
  demo_set "loops.node-certificate-approver.serving_ip_ranges=10.0.0.0/16"
  demo_set "loops.node-certificate-approver.serving_name_pattern=worker-[0-9]+"
  demo_set "loops.node-certificate-approver.serving_resolve_names=false"
  kubectl create clusterrolebinding demo-may-ask --clusterrole system:node-bootstrapper \
    --group system:authenticated >/dev/null
  kubectl create clusterrolebinding demo-may-join --group system:bootstrappers \
    --clusterrole system:certificates.k8s.io:certificatesigningrequests:nodeclient >/dev/null
}

# file_request NAME KUBECONFIG SIGNER USAGES SUBJECT [ALTERNATIVE-NAMES]
file_request() {
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$DEMO_DIR/$1.key" \
    -subj "$5" ${6:+-addext "subjectAltName=$6"} 2>/dev/null |
    jq -Rs --arg name "$1" --arg signer "$3" --arg usages "$4" '{
      apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest",
      metadata: {name: $name},
      spec: {request: @base64, signerName: $signer, usages: ($usages | split(","))}}' |
    kubectl --kubeconfig "$2" create --validate=false -f - >/dev/null
}

request_has() { [[ -n $(kubectl get csr "$1" -o "jsonpath={.status.$2}") ]]; }

show() {
  local node=/O=system:nodes/CN=system:node:worker-1
  local client=(kubernetes.io/kube-apiserver-client-kubelet "digital signature,client auth")
  local serving=(kubernetes.io/kubelet-serving "digital signature,server auth")
  local kubelet
  kubelet=$(kubeconfig_for system:node:worker-1 system:nodes)

  say "Kubelets ask for certificates: with and without the role, for good and foreign addresses"
  file_request stranger "$(kubeconfig_for stranger)" "${client[@]}" "$node"
  file_request joining "$(kubeconfig_for system:bootstrap:demo system:bootstrappers)" \
    "${client[@]}" "$node"
  file_request serving "$kubelet" "${serving[@]}" "$node" DNS:worker-1,IP:10.0.0.11
  file_request foreign "$kubelet" "${serving[@]}" "$node" IP:192.0.2.7
  file_request istiod "$(kubeconfig_for system:serviceaccount:istio-system:istiod)" \
    pki.gke.io/istiod "digital signature,key encipherment,server auth" / DNS:istiod.istio-system.svc
  file_request oidc "$(kubeconfig_for stranger)" pki.gke.io/gke-oidc "client auth,server auth" /
  await "the client certificate" request_has joining certificate
  await "the serving certificate" request_has serving certificate
  for name in foreign istiod oidc; do
    await "a decision on $name" request_has "$name" conditions
  done
  show_command kubectl get csr
  kubectl get csr foreign -o 'jsonpath={.metadata.name}: {.status.conditions[0].message}{"\n"}'

  say "The new certificate authenticates as its node"
  kubectl get csr joining -o 'jsonpath={.status.certificate}' | base64 -d >"$DEMO_DIR/joining.crt"
  kubectl config view --raw | sed '/client-certificate/d; /client-key/d' >"$DEMO_DIR/joining.config"
  kubectl --kubeconfig "$DEMO_DIR/joining.config" --client-certificate "$DEMO_DIR/joining.crt" \
    --client-key "$DEMO_DIR/joining.key" auth whoami | grep -E '^(Username +system:node:|Groups)'
}
