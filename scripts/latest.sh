# shellcheck shell=bash
# ./dev latest [CTEST-ARGUMENT...]
source scripts/lib/all.sh

conda_program >/dev/null || die "this needs micromamba, mamba or conda"
need_test_tools

prefix=$KEELSON_CACHE/conda-toolchain
if [[ ! -x $prefix/bin/g++ ]]; then
  # Without a floor the solver pairs the newest fmt with a spdlog that predates it.
  conda_create "$prefix" gxx cmake ninja pkg-config libboost-devel catch2 fmt 'spdlog>=1.15' \
    openssl zlib lz4-c yaml prometheus-cpp re2 cli11 tomlplusplus
fi
note "using, until $prefix is removed:"
for package in "$prefix"/conda-meta/{gxx,libboost,catch2,fmt,spdlog,openssl,cmake}-[0-9]*.json; do
  basename "${package%-*}"
done | paste -sd' ' >&2

export PATH=$prefix/bin:$PATH CXX=$prefix/bin/g++ PKG_CONFIG_PATH=$prefix/lib/pkgconfig
configure build-latest -DCMAKE_BUILD_TYPE=None "-DCMAKE_PREFIX_PATH=$prefix" \
  "${unity_build[@]}"
compile build-latest -k 0
run_ctest build-latest "$@"
