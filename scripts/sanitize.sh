# shellcheck shell=bash
# ./dev sanitize [address|thread]...
source scripts/lib/all.sh

(($#)) || set -- address thread
need_toolchain
need_packages libclang-rt-19-dev llvm-19 openssl

export ASAN_OPTIONS=detect_stack_use_after_return=1 UBSAN_OPTIONS=print_stacktrace=1
export TSAN_OPTIONS=halt_on_error=1:second_deadlock_stack=1

for sanitizer; do
  case $sanitizer in
  address)
    cxx_flags='-fsanitize=address,undefined -fno-sanitize-recover=all'
    suites=(model pki net actors loops)
    ;;
  thread)
    cxx_flags=-fsanitize=thread
    suites=(net actors)
    ;;
  *) die "there is no sanitizer '$sanitizer'; choose address or thread" ;;
  esac
  # Asio reuses coroutine frames, which would hide a use after free.
  cxx_flags+=' -DBOOST_ASIO_DISABLE_AWAITABLE_FRAME_RECYCLING -D_GLIBCXX_ASSERTIONS -g1'

  note "building and testing under the $sanitizer sanitizer"
  configure "build-$sanitizer" -DCMAKE_BUILD_TYPE=None "-DCMAKE_CXX_FLAGS=$cxx_flags" \
    "${unity_build[@]}"
  compile "build-$sanitizer" "${suites[@]/#/test_}"
  run_ctest "build-$sanitizer" -R "^($(IFS='|' && echo "${suites[*]}"))$"
done
