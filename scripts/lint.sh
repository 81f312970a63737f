# shellcheck shell=bash
# ./dev lint [--fix-format] [PATH...]
source scripts/lib/all.sh

# Imports point one way, and the shipped loops prove the library by using only its public headers,
# and the one type for IP addresses.
check_layers() {
  local -A may_include=(
    [include]='' [examples]='' [bench]=''
    [src/model]=model [src/net]='model|net' [src/actors]='model|net|actors'
    [src/operator]='model|net|actors|operator'
    [src/testkit]='testkit|operator|model/(schema|protobuf)|net/server'
    [src/pki]=pki [src/cloud]='pki|cloud' [src/loops]='pki|cloud|loops'
  )
  local folder status=0 include='#include ["<](\.\./)*(src/)?'
  for folder in "${!may_include[@]}"; do
    [[ -d $folder ]] || continue
    if grep -rnE "$include(model|net|actors|operator|testkit|pki|cloud|loops|app)/" "$folder" |
      grep -vE -e "$include(${may_include[$folder]:-none})/" \
        -e "^src/(pki|cloud|loops)/[^:]*:[0-9]+:${include}model/base/ip_address\.hpp"; then
      echo "$folder may not include that private header" >&2
      status=1
    fi
  done
  if grep -rsn '<keelson/detail/' src/loops src/cloud; then status=1; fi
  return $status
}

# prose_of PAGE: its lines outside code blocks.
prose_of() { awk '/^ *```/ { fenced = !fenced; next } !fenced' "$1"; }

# anchors_of PAGE: its headings, spelled as links to them are.
anchors_of() { prose_of "$1" | sed -nE '/^#+ /{ s/^#+ //; s/[^[:alnum:] _-]//g; y/ /-/; s/.*/\L&/p }'; }

# check_links PAGE...: each relative link leads to a file, and to a heading in it if it names one.
check_links() {
  local page link target status=0
  for page; do
    while read -r link; do
      target=$(dirname "$page")/${link%%#*}
      if [[ $link == \#* ]]; then target=$page; fi
      if [[ ! -e $target ]] ||
        { [[ $link == *\#* ]] && ! grep -qxFe "${link#*#}" <(anchors_of "$target"); }; then
        echo "$page: the link to $link leads nowhere" >&2
        status=1
      fi
    done < <(prose_of "$page" | grep -oP '\]\(\K(?![a-z]+:)[^) ]+(?=\))')
  done
  return $status
}

# The macros and third-party include paths of the real build.
compile_flags() {
  printf '%s\n' -std=c++20 -w -Iinclude -Isrc -Itests -I. -Itests/docs -isystembuild/tests -isystembuild/tests/docs
  jq -r '.[].command | scan(" (-D[A-Za-z0-9_]+(?:=[0-9]+)?|-isystem [^ ]+)(?= )") | .[0] | sub(" "; "")' \
    build/compile_commands.json | sort -u
  # Those that stand for a path or a version: the text makes no difference here.
  jq -r '.[].command | scan(" (-D[A-Za-z0-9_]+)=[\\\\\"]") | .[0] + "=\"text\""' \
    build/compile_commands.json | sort -u
}

# Parsing Boost is most of clang-tidy's time, so a folder's files are checked as one unit. Each
# program's main function gets a unit to itself.
write_units() {
  local file unit
  for file; do
    unit=${file%/*}
    if grep -q '^int main(' "$file"; then unit=$file; fi
    unit=$units/${unit//\//-}.unit.cpp
    if [[ $file == tests/*/* && ! -f $unit ]]; then echo '#include "tests/support/pch.hpp"' >"$unit"; fi
    echo "#include \"$file\"" >>"$unit"
  done
}

# tidy_unit UNIT: prints its findings, which are kept under a digest of all that they depend on.
tidy_unit() {
  local unit=$1 word inputs=() result
  for word in $(clang-22 -MM -MG -nostdinc -nostdinc++ "${flags[@]}" "$unit" 2>/dev/null); do
    if [[ -f $word && $word != "$unit" ]]; then inputs+=("$word"); fi
  done
  ((${#inputs[@]})) || die "could not list what $unit includes"
  result=$results/$({ echo "$setup" && cat "$unit" && sha256sum "${inputs[@]}"; } | sha256sum | cut -c1-40)
  if [[ ! -f $result ]]; then
    local options=(--quiet --config-file=.clang-tidy) status=0
    if grep -qE '^#include "tests/|_test\.cpp"' "$unit"; then options+=("--checks=$spared"); fi
    clang-tidy-22 "${options[@]}" "$unit" -- "${flags[@]}" >"$unit.log" 2>&1 || status=$?
    ((status <= 1)) || die "clang-tidy stopped with status $status on $(basename "$unit")"
    if ((status == 0)); then : >"$unit.log"; fi
    sed -E "/ generated\.$/d; s|^($PWD/)?(\./)?||" "$unit.log" >"$result.$$"
    mv "$result.$$" "$result"
  fi
  cp "$result" "$unit.found"
}

check_tidy() {
  need_toolchain
  [[ -f build/compile_commands.json ]] || configure build
  if [[ $* == *tests/types/* ]]; then build keelson_generated_types; fi
  units=$(mktemp -d) results=$KEELSON_CACHE/tidy
  trap 'rm -rf "$units"' EXIT
  mkdir -p "$results"
  find "$results" -type f -mtime +30 -delete
  mapfile -t flags < <(compile_flags)

  # Tests keep the checks that find bugs, and are spared those of style.
  spared=$(grep -v '^#' tests/unchecked.txt | paste -sd,)
  setup=$({ clang-tidy-22 --version | grep version && echo "${flags[*]} $spared" && cat .clang-tidy; } | sha256sum)

  write_units "$@"
  local unit limit
  limit=$(parallel_jobs)
  for unit in "$units"/*.unit.cpp; do
    while (($(jobs -pr | wc -l) >= limit)); do wait -n || true; done
    tidy_unit "$unit" &
  done
  wait
  for unit in "$units"/*.unit.cpp; do [[ -f $unit.found ]] || return 1; done

  # A finding in a header comes from every unit that includes it, and is shown once.
  ! cat "$units"/*.found | awk '/ (error|warning): / { repeat = seen[$0]++ } !repeat' | grep .
}

format=(--dry-run -Werror)
if [[ ${1:-} == --fix-format ]]; then
  format=(-i)
  shift
fi
for path; do [[ -e $path ]] || die "there is no $path in the checkout"; done
mapfile -t files < <(project_files "${@:-.}" | grep -v '^cmake/')
mapfile -t sources < <(printf '%s\n' "${files[@]}" | grep -E '\.[ch]pp$')
mapfile -t scripts < <(printf '%s\n' "${files[@]}" | grep -E '\.sh$|^dev$|^\.ci/run$')
mapfile -t python < <(printf '%s\n' "${files[@]}" | grep '\.py$')
mapfile -t pages < <(printf '%s\n' "${files[@]}" | grep '\.md$')
need_packages clang-format-22 clang-tidy-22 clang-22 shellcheck jq mypy flake8

failed=()
check_layers || failed+=(layers)
check_links "${pages[@]}" || failed+=(links)
if ((${#scripts[@]})); then shellcheck --external-sources "${scripts[@]}" || failed+=(shellcheck); fi
if ((${#python[@]})); then
  flake8 --max-line-length 100 "${python[@]}" || failed+=(flake8)
  mypy --strict --no-error-summary --cache-dir "$KEELSON_CACHE/mypy" "${python[@]}" || failed+=(mypy)
fi
if ((${#sources[@]})); then
  clang-format-22 "${format[@]}" "${sources[@]}" || failed+=(clang-format)
  check_tidy "${sources[@]}" || failed+=(clang-tidy)
fi
((${#failed[@]} == 0)) || die "lint failed: ${failed[*]}"
note "lint passed: ${#sources[@]} C++ files, $((${#scripts[@]} + ${#python[@]})) scripts and ${#pages[@]} pages"
