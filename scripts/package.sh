# shellcheck shell=bash
# ./dev package
#
# Packages a copy of the checkout, deletes the copy, and then uses keelson in each way a user can.
source scripts/lib/all.sh

# The same folder each time, since the compiler cache goes by path.
work=$KEELSON_CACHE/package
cluster=$work/cluster

make_package() {
  if is_debian_12; then
    build_static
    configure build -DKEELSON_INSTALL_STATIC=ON
  else
    note "this package's keelson needs this system's libraries: the static one is linked on Debian 12"
    configure build
  fi
  compile build keelson_installable
  quietly cmake --install build --prefix "$work/installed"
  (cd build && quietly cpack -B "$work/archive")
}

copy_checkout() {
  mkdir "$work/source"
  project_files . | tar -c -T - | tar -x -C "$work/source"
  git -C "$work/source" init -q -b main
  git -C "$work/source" add -A
  git -C "$work/source" -c user.name=dev -c user.email=dev@localhost -c commit.gpgsign=false \
    commit -qm copy
}

# build_outside NAME [OPTION...]
build_outside() {
  note "building a project that uses keelson: $1"
  CXX=$compiler configure_project "$work/outside" "$work/$1" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}"
  quietly compile "$work/$1"
  "$work/$1/uses_kit" || die "the test kit does not work in the $1 project"
}

# included_by HEADER...: what each includes when compiled alone.
included_by() {
  local header
  for header; do ninja -C "$work/found" -t deps "CMakeFiles/headers.dir/alone/$header.cpp.o"; done
}

check_headers() {
  local headers header everything
  mapfile -t headers < <(cd "$work/installed/include" && find keelson -name '*.hpp')
  if included_by "${headers[@]}" | grep -E '/(boost/beast|openssl/|yaml\.h$|lz4)' | sort -u | grep .; then
    die "a public header includes those"
  fi
  everything=$(included_by keelson/keelson.hpp)
  # Only an operator pays for compiling these three, and it includes just the last.
  everything+=$(included_by keelson/operator.hpp | grep -E '/keelson/(crd|merge|operator)\.hpp')
  for header in "${headers[@]}"; do
    [[ $header =~ /(api|detail|testkit)/ || $everything == *"include/$header"* ]] ||
      die "keelson.hpp does not bring in $header"
  done
}

# check_controller NAME
check_controller() {
  note "running its controller on the real API server: $1"
  cluster_spawn "$cluster" "$1" "$work/$1/readiness"
  quietly kubectl create -f - <<YAML
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: $1}
spec:
  selector: {matchLabels: {app: a}}
  template: {metadata: {labels: {app: a}}, spec: {containers: [{name: a, image: a}]}}
YAML
  await "the $1 controller's ConfigMap" kubectl get configmap "$1-readiness"
  cluster_stop "$cluster" "$1" TERM
}

# What `keelson new` writes, untouched, with no compiler cache.
check_new_project() {
  local program=$work/cache-operator/build/cache-operator TIMEFORMAT='it took %U s of user and %S s of system time'
  note "building and running a new project"
  quietly "$work/unpacked/bin/keelson" new cache-operator --group example.com --kind Cache
  CXX=$compiler quietly cmake -S cache-operator -B cache-operator/build -G Ninja "-DCMAKE_PREFIX_PATH=$work/unpacked"
  time quietly compile cache-operator/build
  quietly ctest --test-dir cache-operator/build --output-on-failure

  "$program" manifests --image none | quietly kubectl apply -f -
  await "the definition" kubectl apply -f cache-operator/sample.yaml
  local account=$KUBECONFIG.own # Beside the files that it names.
  cp "$KUBECONFIG" "$account"
  quietly kubectl --kubeconfig "$account" config set-credentials own --token "$(kubectl create token cache-operator)"
  quietly kubectl --kubeconfig "$account" config set-context --current --user own
  cluster_spawn "$cluster" new "$program" --kubeconfig "$account" --leader-elect --health-probe-bind-address 0
  quietly kubectl wait --for=condition=Ready --timeout=60s -f cache-operator/sample.yaml
  cluster_stop "$cluster" new TERM
}

check_signing() {
  note "approving and signing a certificate with the packaged keelson"
  cluster_spawn "$cluster" keelson "$work/unpacked/bin/keelson" run \
    --controllers node-certificate-approver,certificate-signer --set http.listen= \
    --set loops.certificate-signer.ca_cert="$cluster/ca.crt" \
    --set loops.certificate-signer.ca_key="$cluster/ca.key"
  check_certificate "$cluster" node
}

finish() {
  local status=$? log
  if ((status != 0)); then
    for log in "$cluster"/{found,fetched,new,keelson}.log; do [[ ! -f $log ]] || tail -v "$log" >&2; done
  fi
  cluster_down "$cluster"
  rm -rf "$work"
}

need_toolchain
need_packages git jq
need_control_plane
exec {held}>"$work.lock"
flock "$held"
rm -rf "$work"
mkdir -p "$cluster"
trap finish EXIT

note "packaging a copy of the checkout"
copy_checkout
at_stable_path "$work/source" make_package
compiler=$(cached_value "$work/source/build" CMAKE_CXX_COMPILER)
mkdir -p build "$work/unpacked"
cp "$work"/archive/*.tar.gz build/
if [[ -d $work/source/build/static ]]; then cp -r --remove-destination "$work/source/build/static" build/; fi
tar -xzf "$work"/archive/*.tar.gz -C "$work/unpacked" --strip-components 1
cp -r tests/outside "$work/outside"
cp examples/readiness/main.cpp "$work/outside/readiness.cpp"

build_outside fetched "-DGIT_URL=file://$work/source" "${unity_build[@]}"
if grep -qE -e -Werror -e '_test\.cpp' "$work/fetched/compile_commands.json"; then
  die "FetchContent builds keelson's tests, or with -Werror"
fi
rm -rf "$work/source" "$work/fetched/_deps"
cd "$work" || exit

diff <(cd installed && find . | sort) <(cd unpacked && find . | sort) ||
  die "the package and an installation hold different files"
build_outside found "-DCMAKE_PREFIX_PATH=$work/unpacked" "-DHEADERS=$work/unpacked/include"

cluster_up "$cluster"
export KUBECONFIG=$cluster/kubeconfig KUBECACHEDIR=$cluster/kubectl
check_controller found
check_controller fetched
check_new_project
check_signing
check_headers
note "the package works, and is in build/"
