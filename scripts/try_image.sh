# shellcheck shell=bash disable=SC2016 # The variables in single quotes are jq's.
# Tries build/keelson-image.tar and the program in it. `./dev image --try` runs this as root, in new
# network and mount namespaces.
source scripts/lib/all.sh

archive=$PWD/build/keelson-image.tar
work=$(mktemp -d -t keelson-image-XXXXXX)
root=$work/bundle/rootfs
keelson=$root/usr/local/bin/keelson

image_config() { skopeo inspect --config "$1" | jq -S '.config | {User, Env, Entrypoint, Cmd, ExposedPorts}'; }

# unpack LAYOUT:TAG FOLDER
unpack() { quietly umoci unpack --image "$1" "$2"; }

list_files() (cd "$1" && find . -mindepth 1 -printf '%p %y %m %U:%G\n' -type f -exec sha256sum {} \; | sort)

check_archive() {
  note "checking the archive"
  (($(stat -c %s "$archive") <= 12 << 20)) || die "the image is over 12 MiB"
  [[ $(find "$root" ! -type d -perm /111) == "$keelson" ]] || die "keelson is not the image's only program"
  [[ $(image_config "oci-archive:$archive" | jq -r .User) =~ ^[1-9][0-9]*:[1-9][0-9]*$ ]] ||
    die "the image's user is root, or no number"
  local library
  for library in glibc gcc-12 openssl boost1.81 re2 zlib lz4 libyaml fmtlib spdlog prometheus-cpp cli11 tomlplusplus; do
    grep -q "^======== $library=" "$root/usr/share/doc/keelson/NOTICES" || die "$library has no notice"
  done

  (umask 077 && cp -r "$root" "$work/copy" && write_image "$work/copy" "$work/again.tar")
  cmp "$archive" "$work/again.tar" || die "the same files, made later, gave another image"
}

# Its first stage is `./dev image`, so the outcome of that stands in for it.
check_containerfile() {
  note "building the Containerfile's last stage"
  mkdir -p "$work/stage/src/build" "$work/context"
  cp -a build/image-root "$work/stage/src/build"
  sed -n '/^FROM scratch/,$p' Containerfile >"$work/context/Containerfile"
  quietly buildah --root "$work/buildah" --runroot "$work/buildah-run" --storage-driver vfs build \
    --isolation chroot --pull-never --build-context "build=$work/stage" -t "oci:$work/built:built" "$work/context"
  unpack "$work/built:built" "$work/built-bundle"
  diff <(list_files "$root") <(list_files "$work/built-bundle/rootfs") || die "the Containerfile gives other files"
  diff <(image_config "oci-archive:$archive") <(image_config "oci:$work/built:built") ||
    die "the Containerfile gives other settings"
}

# alone ARGUMENT...: runs keelson in a root that has only what check_empty_root has put there.
alone() { env -i "$(command -v chroot)" "$work/empty" /keelson "$@"; }

# reaches HOST: whether it reads from the API server by that name, with the system's roots and a plugin.
reaches() {
  cat >"$work/empty/kubeconfig" <<YAML
current-context: a
contexts: [{name: a, context: {cluster: a, user: a}}]
clusters: [{name: a, cluster: {server: "https://$1:$api_port", tls-server-name: localhost}}]
users: [{name: a, user: {exec: {apiVersion: client.authentication.k8s.io/v1, command: /plugin, interactiveMode: Never}}}]
YAML
  alone status namespace/default --kubeconfig /kubeconfig
}

check_empty_root() {
  note "running the program in an empty root"
  local empty=$work/empty bundle
  install -D "$keelson" "$empty/keelson"
  alone --version
  install -D /dev/null "$empty/dev/null"

  quietly kubectl create serviceaccount reader
  quietly kubectl create clusterrolebinding reader --clusterrole cluster-admin --serviceaccount default:reader
  clang-19 -static -o "$empty/plugin" -x c - <<C
int puts(const char*);
int main() {
  puts("{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"kind\": \"ExecCredential\","
       " \"status\": {\"token\": \"$(kubectl create token reader)\"}}");
}
C
  [[ $(reaches 127.0.0.1 2>&1) == *certificate* ]] || die "it does not miss the system's roots"
  for bundle in ssl/certs/ca-certificates.crt pki/tls/certs/ca-bundle.crt ssl/ca-bundle.pem ssl/cert.pem; do
    rm -rf "${empty:?}/etc"
    install -D "$work/ca.crt" "$empty/etc/$bundle"
    quietly reaches 127.0.0.1 || die "it does not find the roots in /etc/$bundle"
  done

  cluster_spawn "$work" dns dnsmasq --keep-in-foreground --conf-file=/dev/null --pid-file= --no-resolv --no-hosts \
    --listen-address 127.0.0.1 --bind-interfaces --local=/test/ --host-record=in-dns.test,127.0.0.1
  echo '127.0.0.1 in-hosts.test' >"$empty/etc/hosts"
  echo 'nameserver 127.0.0.1' >"$empty/etc/resolv.conf"
  # A system's own modules are not the program's to load, and its settings for them must not stop it.
  echo 'hosts: mdns4_minimal [!SUCCESS=return] files dns' >"$empty/etc/nsswitch.conf"
  quietly reaches in-hosts.test || die "it does not read /etc/hosts"
  await "a name from DNS" reaches in-dns.test
  cluster_stop "$work" dns
}

pod() { jq -r "$@" "$work/pod.json"; }

# mount_files FOLDER PATH: as a volume of the Pod.
mount_files() { mkdir -p "$root$2" && mount --bind -o ro "$1" "$root$2"; }

# Does the kubelet's part with the Deployment's volumes and its ServiceAccount.
mount_volumes() {
  local path source mode folder key data
  while read -r path source mode; do
    folder=$(mktemp -d -p "$work")
    while read -r key data; do
      base64 -d <<<"$data" | install -m "$(printf %o "$mode")" -g "$(pod .securityContext.fsGroup)" /dev/stdin "$folder/$key"
    done < <(kubectl get -n keelson "$source" -o json |
      jq -r '.kind as $kind | .data | to_entries[] | "\(.key) \(if $kind == "Secret" then .value else .value | @base64 end)"')
    chmod 755 "$folder"
    mount_files "$folder" "$path"
  done < <(pod '.containers[0].volumeMounts[] as $mount | .volumes[] | select(.name == $mount.name) |
    "\($mount.mountPath) \(if .secret then "secret/" + .secret.secretName else "configmap/" + .configMap.name end) \((.secret // .configMap).defaultMode)"')

  install -Dm 644 "$work/ca.crt" "$work/account/ca.crt"
  printf keelson >"$work/account/namespace"
  kubectl create token -n keelson "$(pod .serviceAccountName)" >"$work/account/token"
  mount_files "$work/account" /var/run/secrets/kubernetes.io/serviceaccount
}

probe_url() {
  pod --arg probe "$1" '.containers[0] | .[$probe].httpGet as $get |
    "http://127.0.0.1:\(.ports[] | select(.name == $get.port).containerPort)\($get.path)"'
}

lease_holder() { kubectl get lease -n keelson tried.keelson -o 'jsonpath={.spec.holderIdentity}'; }

check_pod() {
  note "running the printed Deployment's command from the image"
  local command variables user runtime process status=0
  quietly kubectl create namespace keelson
  "$keelson" manifests --name tried -n keelson --image keelson --log-level off \
    --controllers node-certificate-approver,certificate-signer | quietly kubectl apply -f -
  quietly kubectl create secret generic tried-files -n keelson \
    --from-file "certificate-signer.ca_cert=$work/ca.crt" --from-file "certificate-signer.ca_key=$work/ca.key"
  kubectl get deployment tried -n keelson -o 'jsonpath={.spec.template.spec}' >"$work/pod.json"
  mapfile -t command < <(pod '.containers[0] | .command[], .args[]')
  mapfile -t variables < <(image_config "oci-archive:$archive" | jq -r '.Env[]')
  user=$(pod '.securityContext | "\(.runAsUser):\(.runAsGroup)"')
  [[ $user == "$(image_config "oci-archive:$archive" | jq -r .User)" ]] || die "the Pod's user is not the image's"

  mount --bind "$root" "$root"
  mount_volumes
  mkdir "$root/proc"
  mount_files /dev /dev
  mount -o remount,bind,ro "$root"
  # It is process 1, which gets no signal that it has no handler for.
  env -i "${variables[@]}" HOSTNAME=tried KUBERNETES_SERVICE_HOST=127.0.0.1 "KUBERNETES_SERVICE_PORT=$api_port" \
    "$(command -v unshare)" --pid --kill-child "--mount-proc=$root/proc" \
    "$(command -v setpriv)" --no-new-privs \
    "$(command -v chroot)" "--userspec=$user" --groups= "$root" "${command[@]}" >"$work/pod.log" 2>&1 &
  runtime=$!
  echo "$runtime $(process_start $runtime)" >"$work/pod.pid"

  await "the liveness probe" curl -fs --noproxy '*' "$(probe_url livenessProbe)"
  await "the readiness probe" curl -fs --noproxy '*' "$(probe_url readinessProbe)"
  check_certificate "$work" node
  [[ -n $(lease_holder) ]] || die "it works without its Lease"
  process=$(tr -d ' ' <"/proc/$runtime/task/$runtime/children")
  [[ $(stat -c %u:%g "/proc/$process") == "$user" ]] || die "it does not run as $user"
  kill -s TERM "$process"
  wait "$runtime" || status=$?
  ((status == 0)) || die "SIGTERM ended it with status $status"
  [[ -z $(lease_holder) ]] || die "it did not release its Lease"
  if grep -E '^[^ ]+ +(warning|error) ' "$work/pod.log"; then die "it complained"; fi
}

finish() {
  local status=$?
  if ((status != 0)) && [[ -f $work/pod.log ]]; then tail "$work/pod.log" >&2; fi
  cluster_down "$work"
  if mountpoint -q "$root"; then umount --lazy --recursive "$root"; fi
  rm -rf --one-file-system "$work"
}

trap finish EXIT
umask 022
ip link set lo up
mkdir "$work/layout"
tar -xf "$archive" -C "$work/layout"
unpack "$work/layout:$(umoci list --layout "$work/layout")" "$work/bundle"
check_archive
check_containerfile

cluster_up "$work"
export KUBECONFIG=$work/kubeconfig KUBECACHEDIR=$work/kubectl
api_port=$(sed 's/.*://' "$work/server")
check_empty_root
check_pod
note "the image works"
