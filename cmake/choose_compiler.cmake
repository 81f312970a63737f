# GCC before 13.2 miscompiles coroutines. If that is the default compiler and the user named none,
# take Debian's clang++-19 instead.
if(NOT DEFINED CMAKE_CXX_COMPILER AND NOT DEFINED ENV{CXX} AND NOT CMAKE_TOOLCHAIN_FILE)
  execute_process(COMMAND c++ -dumpfullversion OUTPUT_VARIABLE keelson_default_version
                  OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  if(NOT keelson_default_version OR keelson_default_version VERSION_LESS 13.2)
    find_program(KEELSON_CLANG clang++-19)
    if(KEELSON_CLANG)
      set(CMAKE_CXX_COMPILER "${KEELSON_CLANG}" CACHE FILEPATH "C++ compiler")
    endif()
  endif()
endif()
