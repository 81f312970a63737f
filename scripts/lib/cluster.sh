# shellcheck shell=bash
# A real etcd and kube-apiserver on loopback, with all their files in one folder.

# cluster_issue DIR NAME SUBJECT EXTENSION: writes NAME.crt and NAME.key, signed by DIR's CA.
cluster_issue() {
  quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 \
    -CA "$1/ca.crt" -CAkey "$1/ca.key" -keyout "$1/$2.key" -out "$1/$2.crt" -subj "$3" \
    -addext basicConstraints=critical,CA:FALSE -addext "$4"
}

# cluster_kubeconfig DIR USER [GROUP...]: prints the path of a new kubeconfig.
cluster_kubeconfig() {
  local dir=$1 user=$2 subject='' group name
  for group in "${@:3}"; do subject+="/O=${group//\//\\/}"; done
  name=$(basename "$(mktemp "$dir/kubeconfig-XXXXXX")")
  cluster_issue "$dir" "$name" "$subject/CN=${user//\//\\/}" extendedKeyUsage=clientAuth
  cat >"$dir/$name" <<YAML
apiVersion: v1
kind: Config
current-context: local
clusters:
- name: local
  cluster: {server: "$(<"$dir/server")", certificate-authority: ca.crt}
users:
- name: local
  user: {client-certificate: $name.crt, client-key: $name.key}
contexts:
- name: local
  context: {cluster: local, user: local}
YAML
  echo "$dir/$name"
}

# cluster_account_kubeconfig DIR NAMESPACE NAME: the same, with a token of that ServiceAccount.
cluster_account_kubeconfig() {
  local file token
  file=$(mktemp "$1/kubeconfig-XXXXXX")
  token=$(kubectl --kubeconfig "$1/kubeconfig" create token -n "$2" "$3" --duration 720h)
  sed "s|^  user: .*|  user: {token: $token}|" "$1/kubeconfig" >"$file"
  echo "$file"
}

# file_request DIR NAME KUBECONFIG SIGNER USAGES SUBJECT [ALTERNATIVE-NAMES]: files a certificate
# request, whose key is DIR/NAME.request.key.
file_request() {
  openssl req -new -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout "$1/$2.request.key" \
    -subj "$6" ${7:+-addext "subjectAltName=$7"} 2>/dev/null |
    jq -Rs --arg name "$2" --arg signer "$4" --arg usages "$5" '{
      apiVersion: "certificates.k8s.io/v1", kind: "CertificateSigningRequest",
      metadata: {name: $name},
      spec: {request: @base64, signerName: $signer, usages: ($usages | split(","))}}' |
    kubectl --kubeconfig "$3" create --validate=false -f - >/dev/null
}

# request_has NAME MEMBER-OF-STATUS
request_has() { [[ -n $(kubectl get csr "$1" -o "jsonpath={.status.$2}") ]]; }

# check_certificate DIR NAME: files a kubelet's request, and waits for the cluster's CA to sign it.
check_certificate() {
  file_request "$1" "$2" "$1/kubeconfig" kubernetes.io/kube-apiserver-client-kubelet \
    "digital signature,client auth" "/O=system:nodes/CN=system:node:$2"
  await "the certificate of $2" request_has "$2" certificate
  kubectl get csr "$2" -o 'jsonpath={.status.certificate}' | base64 -d |
    quietly openssl verify -CAfile "$1/ca.crt"
}

# cluster_spawn DIR NAME COMMAND...: starts it in the background, with NAME.log and NAME.pid.
cluster_spawn() {
  "${@:3}" >>"$1/$2.log" 2>&1 </dev/null &
  disown
  echo "$! $(process_start $!)" >"$1/$2.pid"
}

# When a live process started, which tells it from a later one with the same id.
process_start() { sed 's/.*) //' "/proc/$1/stat" 2>/dev/null | awk '$1 != "Z" { print $20 }' || true; }

# cluster_alive DIR NAME
cluster_alive() {
  local pid started
  [[ -f $1/$2.pid ]] && read -r pid started <"$1/$2.pid" &&
    [[ -n $started && $(process_start "$pid") == "$started" ]]
}

# cluster_stop DIR NAME [SIGNAL]
cluster_stop() {
  if cluster_alive "$1" "$2"; then kill -s "${3:-KILL}" "$(cut -d' ' -f1 "$1/$2.pid")" || true; fi
  while cluster_alive "$1" "$2"; do sleep 0.05; done
  rm -f "$1/$2.pid"
}

cluster_ready() {
  local path
  for path in /readyz /api/v1/namespaces/default; do
    kubectl --kubeconfig "$1/kubeconfig" --cache-dir "$1/kubectl" get --raw "$path" || return
  done
}

# cluster_restart DIR: kills the API server if it is running, and starts it.
cluster_restart() {
  local dir=$1 flags deadline=$((SECONDS + 120))
  cluster_stop "$dir" kube-apiserver
  mapfile -t flags <"$dir/flags"
  cluster_spawn "$dir" kube-apiserver kube-apiserver "${flags[@]}"
  until cluster_ready "$dir" >/dev/null 2>&1; do
    if ((SECONDS > deadline)) || ! cluster_alive "$dir" kube-apiserver; then
      cluster_down "$dir"
      tail -n 5 "$dir/etcd.log" "$dir/kube-apiserver.log" >&2
      die "kube-apiserver did not become ready"
    fi
    sleep 0.3
  done
}

# cluster_up DIR [API-SERVER-FLAG...]: DIR/kubeconfig is then an administrator's.
cluster_up() {
  local dir=$1 port clients peers
  shift
  have openssl || need_packages openssl
  need_control_plane
  port=$(free_port) clients=http://127.0.0.1:$(free_port) peers=http://127.0.0.1:$(free_port)
  echo "https://127.0.0.1:$port" >"$dir/server"

  quietly openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -noenc -days 30 \
    -keyout "$dir/ca.key" -out "$dir/ca.crt" -subj /CN=local-ca
  cluster_issue "$dir" serving /CN=kube-apiserver subjectAltName=IP:127.0.0.1,DNS:localhost
  cluster_issue "$dir" accounts /CN=service-accounts keyUsage=digitalSignature
  mv "$(cluster_kubeconfig "$dir" admin system:masters)" "$dir/kubeconfig"

  cluster_spawn "$dir" etcd etcd --data-dir "$dir/etcd" --unsafe-no-fsync \
    --quota-backend-bytes $((8 << 30)) \
    --listen-client-urls "$clients" --advertise-client-urls "$clients" \
    --listen-peer-urls "$peers" --initial-advertise-peer-urls "$peers" \
    --initial-cluster "default=$peers"
  printf '%s\n' >"$dir/flags" "--etcd-servers=$clients" "--secure-port=$port" \
    --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --endpoint-reconciler-type=none \
    "--tls-cert-file=$dir/serving.crt" "--tls-private-key-file=$dir/serving.key" \
    "--client-ca-file=$dir/ca.crt" --authorization-mode=Node,RBAC \
    "--service-account-key-file=$dir/accounts.crt" --service-account-issuer=https://localhost \
    "--service-account-signing-key-file=$dir/accounts.key" \
    --service-cluster-ip-range=10.96.0.0/16 --allow-privileged=true \
    --disable-admission-plugins=ServiceAccount "$@"
  cluster_restart "$dir"
}

# cluster_down DIR: stops everything that was spawned there.
cluster_down() {
  local file
  for file in "$1"/*.pid; do cluster_stop "$1" "$(basename "$file" .pid)"; done
}
