# shellcheck shell=bash
# Configures and builds, through one compiler cache.

export CCACHE_DIR=$KEELSON_CACHE/ccache CCACHE_MAXSIZE=20G CCACHE_DEPEND=1 CCACHE_INODECACHE=1
export CCACHE_SLOPPINESS=pch_defines,time_macros,include_file_mtime,include_file_ctime

unity_build=(-DCMAKE_UNITY_BUILD=ON -DCMAKE_UNITY_BUILD_BATCH_SIZE=16)

# cached_value BUILD-FOLDER NAME
cached_value() { sed -n "s/^$2:[A-Z]*=//p" "$1/CMakeCache.txt" 2>/dev/null || true; }

# configure_project SOURCE BUILD-FOLDER [OPTION...]
configure_project() {
  local source=$1 folder=$2 options=(-G Ninja)
  shift 2
  if have ccache; then options+=(-DCMAKE_CXX_COMPILER_LAUNCHER=ccache); fi
  if [[ -f $folder/CMakeCache.txt && $(cached_value "$folder" CMAKE_GENERATOR) != Ninja ]]; then
    options+=(--fresh)
  fi
  quietly cmake -S "$source" -B "$folder" "${options[@]}" "$@"
}

# configure BUILD-FOLDER [OPTION...]: this checkout, with its tests and with warnings as errors.
configure() {
  local folder=$1 root options=(-DKEELSON_BUILD_TESTS=ON -DKEELSON_STRICT=ON)
  shift
  # The checkout may have been configured through a symbolic link, and a new path rebuilds it all.
  root=$(cached_value "$folder" CMAKE_HOME_DIRECTORY)
  if [[ ! $root -ef . ]]; then
    root=$PWD
    options+=(--fresh)
  fi
  if [[ -z ${CXX:-} ]] && is_debian_12; then options+=(-DCMAKE_EXE_LINKER_FLAGS=-fuse-ld=lld-19); fi
  # GCC goes without the precompiled header, so it would read Boost again for each file.
  if [[ -z ${CXX:-} ]] && is_debian_13; then options+=("${unity_build[@]}"); fi
  configure_project "$root" "$root/$folder" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${options[@]}" "$@"
}

# One job per CPU, as far as memory allows: a file that includes Beast takes over a gigabyte, and a
# unity build's file several.
parallel_jobs() {
  local cpus by_memory kilobytes=1500000
  if is_debian_13; then kilobytes=4000000; fi
  cpus=$(nproc)
  by_memory=$(awk -v each=$kilobytes '/^MemTotal/ { print int($2 / each) }' /proc/meminfo)
  echo "${CMAKE_BUILD_PARALLEL_LEVEL:-$((by_memory < 1 ? 1 : by_memory < cpus ? by_memory : cpus))}"
}

# compile BUILD-FOLDER [TARGET...]
compile() { ninja -C "$1" -j "$(parallel_jobs)" "${@:2}" >&2; }

# build [TARGET...]: the optimised build in build/.
build() {
  need_toolchain
  note "building ${*:-everything}"
  configure build
  compile build "$@"
}

# run_ctest BUILD-FOLDER [ARGUMENT...]
run_ctest() {
  ctest --test-dir "$1" --output-on-failure --no-tests=error -j "$(parallel_jobs)" "${@:2}"
}

# at_stable_path CHECKOUT COMMAND...: runs it in CHECKOUT, reached through a path that is always the
# same. Precompiled headers record their paths, so only then do two clones share compiled files.
at_stable_path() (
  local checkout link=$KEELSON_CACHE/checkout
  checkout=$(realpath "$1")
  exec {lock}>"$link.lock"
  flock "$lock"
  ln -sfn "$checkout" "$link"
  cd "$link" && "${@:2}" {lock}>&-
)
