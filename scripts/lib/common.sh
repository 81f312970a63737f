# shellcheck shell=bash
# What every script starts with. They all run from the root of the checkout.
set -euo pipefail
shopt -s nullglob inherit_errexit

export KEELSON_CACHE=${KEELSON_CACHE:-$HOME/.cache/keelson}
mkdir -p "$KEELSON_CACHE"

# Nothing started from here may reach the user's cluster or a cloud's metadata service.
unset KUBECONFIG KUBERNETES_SERVICE_HOST KUBERNETES_SERVICE_PORT
export GCE_METADATA_HOST=127.0.0.1:9 AWS_EC2_METADATA_SERVICE_ENDPOINT=http://127.0.0.1:9

note() { printf '==> %s\n' "$*" >&2; }

die() {
  printf 'dev: %s\n' "$*" >&2
  exit 1
}

have() { command -v "$1" >/dev/null; }

# quietly COMMAND...: shows the output only if it fails.
quietly() {
  local output
  output=$("$@" 2>&1) && return
  printf '%s\n' "$output" >&2
  return 1
}

# await DESCRIPTION COMMAND...: retries quietly for up to a minute.
await() {
  local description=$1 deadline=$((SECONDS + 60))
  shift
  until "$@" >/dev/null 2>&1; do
    ((SECONDS < deadline)) || die "gave up waiting: $description"
    sleep 0.2
  done
}

# A loopback port that nothing listens on, below the range that outgoing connections draw from.
free_port() {
  local port
  while port=$((10000 + RANDOM % 10000)) && (: <"/dev/tcp/127.0.0.1/$port") 2>/dev/null; do :; done
  echo "$port"
}

# The checkout's files under these paths, whether or not git is at hand.
project_files() {
  find "$@" \( -path './build*' -o -name .git -o -name .cache \) -prune -o -type f -print |
    sed 's|^\./||' | sort -u
}
