# shellcheck shell=bash
# ./dev fuzz [TARGET...] [--seconds N] [--no-build]
source scripts/lib/all.sh

folder='build-fuzz'

cpu_seconds() {
  awk -v hertz="$(getconf CLK_TCK)" '{ print int(($14 + $15) / hertz) }' "/proc/$1/stat" 2>/dev/null
}

# await_cpu PID SECONDS: waits until it has used that much CPU time. Fails if it ends first.
await_cpu() {
  local used
  while used=$(cpu_seconds "$1"); do
    ((used < $2)) || return 0
    sleep 0.5
  done
  return 1
}

# Time is CPU time, so that a busy machine neither shortens a run nor passes for a hang.
fuzz() {
  local target=$1 work=$folder/runs/$1 stuck_after=20
  mkdir -p "$work/corpus"
  "$folder/tests/fuzz/fuzz_$target" -timeout=0 -report_slow_units=100000 -max_len=4096 \
    -print_final_stats=1 -artifact_prefix="$work/" "$work/corpus" "tests/fuzz/seeds/$target" \
    >"$work/log" 2>&1 &
  fuzzer=$!
  if await_cpu "$fuzzer" "$seconds"; then kill -USR1 "$fuzzer"; fi
  # It stops between inputs. If it is stuck in one, this makes it save that input.
  if await_cpu "$fuzzer" $((seconds + stuck_after)); then kill -ABRT "$fuzzer"; fi
  if ! wait "$fuzzer"; then
    grep -vE '^#[0-9]+\s|NEW_FUNC' "$work/log" >&2
    echo "$target: FAILED; see $work/log"
    return 1
  fi
  awk -v target="$target" -v seconds="$seconds" '
    /^#[0-9]+.* cov: / { edges = $4 }
    /^stat::number_of_executed_units/ { inputs = $2 }
    END { printf "%s: %d inputs in %d s of CPU, %d edges, no finding\n", target, inputs, seconds, edges }
  ' "$work/log"
}

seconds=60 build=true targets=()
known=(tests/fuzz/seeds/*)
known=("${known[@]##*/}")
while (($#)); do
  case $1 in
  --no-build) build=false ;;
  --seconds)
    [[ ${2:-} =~ ^[1-9][0-9]{0,8}$ ]] || die "--seconds takes a whole number above zero"
    seconds=$2
    shift
    ;;
  *)
    [[ " ${known[*]} " == *" $1 "* ]] || die "there is no target '$1'; choose from: ${known[*]}"
    targets+=("$1")
    ;;
  esac
  shift
done
((${#targets[@]})) || targets=("${known[@]}")

if $build; then
  need_toolchain
  need_packages libclang-rt-19-dev llvm-19
  note "building with libFuzzer, ASan and UBSan"
  configure "$folder" -DCMAKE_BUILD_TYPE=None -DKEELSON_FUZZ=ON -DKEELSON_BUILD_TESTS=OFF
  compile "$folder" "${targets[@]/#/fuzz_}"
fi

export UBSAN_OPTIONS=print_stacktrace=1
trap 'kill "${fuzzer:-}" 2>/dev/null; exit 130' INT TERM
status=0
for target in "${targets[@]}"; do fuzz "$target" || status=1; done
exit "$status"
