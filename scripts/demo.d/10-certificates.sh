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

request_event() {
  kubectl get events --field-selector "involvedObject.name=$1" \
    -o 'jsonpath={range .items[*]}{.involvedObject.name}: {.message}{"\n"}{end}' | grep .
}

show() {
  local node=/O=system:nodes/CN=system:node:worker-1
  local client=(kubernetes.io/kube-apiserver-client-kubelet "digital signature,client auth")
  local serving=(kubernetes.io/kubelet-serving "digital signature,server auth")
  local kubelet
  kubelet=$(kubeconfig_for system:node:worker-1 system:nodes)

  say "Kubelets ask for certificates: with and without the role, for good and foreign addresses"
  file_request "$DEMO_DIR" stranger "$(kubeconfig_for stranger)" "${client[@]}" "$node"
  file_request "$DEMO_DIR" joining "$(kubeconfig_for system:bootstrap:demo system:bootstrappers)" \
    "${client[@]}" "$node"
  file_request "$DEMO_DIR" serving "$kubelet" "${serving[@]}" "$node" DNS:worker-1,IP:10.0.0.11
  file_request "$DEMO_DIR" foreign "$kubelet" "${serving[@]}" "$node" IP:192.0.2.7
  file_request "$DEMO_DIR" istiod "$(kubeconfig_for system:serviceaccount:istio-system:istiod)" \
    pki.gke.io/istiod "digital signature,key encipherment,server auth" / DNS:istiod.istio-system.svc
  file_request "$DEMO_DIR" oidc "$(kubeconfig_for stranger)" pki.gke.io/gke-oidc "client auth,server auth" /
  await "the client certificate" request_has joining certificate
  await "the serving certificate" request_has serving certificate
  for name in foreign istiod oidc; do
    await "a decision on $name" request_has "$name" conditions
  done
  show_command kubectl get csr
  await "the Event that says why one is pending" request_event stranger
  request_event stranger
  kubectl get csr foreign -o 'jsonpath={.metadata.name}: {.status.conditions[0].message}{"\n"}'

  say "The new certificate authenticates as its node"
  kubectl get csr joining -o 'jsonpath={.status.certificate}' | base64 -d >"$DEMO_DIR/joining.crt"
  kubectl config view --raw | sed '/client-certificate/d; /client-key/d' >"$DEMO_DIR/joining.config"
  kubectl --kubeconfig "$DEMO_DIR/joining.config" --client-certificate "$DEMO_DIR/joining.crt" \
    --client-key "$DEMO_DIR/joining.request.key" auth whoami | grep -E '^(Username +system:node:|Groups)'
}
