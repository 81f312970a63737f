# shellcheck shell=bash
# Makes build/static/keelson, which needs no library, and build/static/NOTICES.

# Debian has these only as shared libraries, so they are built from its source packages.
declare -A built_from_source=([fmtlib]=libfmt-dev [spdlog]=libspdlog-dev [prometheus-cpp]=prometheus-cpp-dev)
# These are compiled from their headers, so the linker's map does not name them.
header_only=(libboost1.81-dev libcli11-dev libtomlplusplus-dev)

# build_static_libraries FOLDER SOURCE=VERSION...
build_static_libraries() {
  local folder=$1 draft=$1.draft source
  need_packages dpkg-dev
  note "building static libraries from Debian's sources: ${*:2}"
  rm -rf "$draft"
  fetch_from_debian "$draft" deb-src bookworm "${@:2}" || die "Debian did not supply those sources"
  for source in "${!built_from_source[@]}"; do
    CXX=${CXX:-clang++-19} configure_project "$draft/$source"-[0-9]*/ "$draft/built/$source" \
      -DCMAKE_BUILD_TYPE=Release -DBUILD_SHARED_LIBS=OFF -DFMT_TEST=OFF -DFMT_DOC=OFF \
      -DSPDLOG_FMT_EXTERNAL=ON -DSPDLOG_BUILD_EXAMPLE=OFF -DENABLE_PULL=OFF -DENABLE_PUSH=OFF \
      -DENABLE_TESTING=OFF -DUSE_THIRDPARTY_LIBRARIES=OFF
    quietly compile "$draft/built/$source"
  done
  mkdir "$draft/lib"
  find "$draft/built" -name '*.a' -exec mv {} "$draft/lib" \;
  mv "$draft/lib" "$folder"
  rm -rf "$draft"
}

# The Debian packages whose code is in the program.
packages_inside() {
  printf '%s\n' "${built_from_source[@]}" "${header_only[@]}"
  grep -oE ' /(usr/)?(bin/\.\./)?lib/[^ (:]+\.[ao]' build/src/static/keelson.map | sort -u |
    xargs realpath -s | sed 's|^/lib/|/usr/lib/|' | xargs dpkg-query -S | sed 's/:.*//'
}

print_notices() {
  local package source version
  local -A shown=()
  cat <<'TEXT'
This keelson is statically linked with the libraries below, as Debian 12 packages them. Each has its
own terms. `apt-get source NAME=VERSION` gets a library's source, and `./dev package` in keelson's
source links the program again, with a changed library if one is installed.

keelson's API types state facts from the Kubernetes Authors' packages, which are under Apache-2.0.
TEXT
  for package in $(packages_inside | sort -u); do
    read -r source version < <(dpkg-query -W -f '${source:Package} ${source:Version}\n' "$package")
    [[ -z ${shown[$source]:-} ]] || continue
    shown[$source]=1
    printf '\n======== %s=%s\n\n' "$source" "$version"
    if [[ $source == boost* ]]; then
      # Debian names the authors of each file, in 2 MB. For object code, the licence asks for none.
      awk -v RS= '/^License: BSL-1.0\n/' "/usr/share/doc/$package/copyright" | grep .
    else
      cat "/usr/share/doc/$package/copyright"
    fi
  done
}

build_static() {
  is_debian_12 || die "the static program is linked on Debian 12; elsewhere, build the Containerfile"
  need_toolchain
  local versions folder notices licence
  mapfile -t versions < <(dpkg-query -W -f '${source:Package}=${source:Version}\n' "${built_from_source[@]}")
  folder=$KEELSON_CACHE/static-$(sha256sum <<<"${versions[*]}" | cut -c1-12)
  [[ -d $folder ]] || build_static_libraries "$folder" "${versions[@]}"
  note "building build/static/keelson"
  configure build "-DKEELSON_STATIC_LIBRARIES=$folder"
  compile build keelson_static

  notices=$(print_notices)
  {
    printf '%s\n' "$notices"
    # Debian's texts refer to these.
    grep -oE '/usr/share/common-licenses/[A-Za-z0-9.-]*[A-Za-z0-9]' <<<"$notices" | sort -u | while read -r licence; do
      if [[ -f $licence ]]; then printf '\n======== %s\n\n' "$licence" && cat "$licence"; fi
    done
  } >build/static/NOTICES
}
