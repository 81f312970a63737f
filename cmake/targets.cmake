# Settings shared by keelson's own targets. None of them reaches a project that links keelson.

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
string(REPLACE "-O3" "-O2" CMAKE_CXX_FLAGS_RELEASE "${CMAKE_CXX_FLAGS_RELEASE}")

# Leaving members out of a designated initialiser is how option structs are meant to be used.
set(keelson_warnings -Wall -Wextra -Wconversion -Wno-missing-field-initializers)
if(KEELSON_STRICT)
  list(APPEND keelson_warnings -Werror)
endif()

if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU")
  # GCC says this of any coroutine that keeps a lambda, unless it is in the main source file.
  add_compile_options(-Wno-subobject-linkage)
  # Its optimiser says these of each std::optional that the codec fills, and of Asio's coroutine frames.
  list(APPEND keelson_warnings -Wno-maybe-uninitialized -Wno-mismatched-new-delete)
  # Its other guesses are shown, but they come and go with what is inlined, so they stop no build.
  foreach(guess array-bounds free-nonheap-object stringop-overflow stringop-overread)
    list(APPEND keelson_warnings -Wno-error=${guess})
  endforeach()
endif()

# Makes a precompiled header of third-party headers only, so that no edit of ours rebuilds it.
function(keelson_precompile name header)
  file(CONFIGURE OUTPUT ${name}.cpp CONTENT "")
  add_library(${name} OBJECT EXCLUDE_FROM_ALL ${CMAKE_CURRENT_BINARY_DIR}/${name}.cpp)
  target_link_libraries(${name} PRIVATE Boost::json fmt::fmt Threads::Threads ${ARGN})
  target_precompile_headers(${name} PRIVATE ${header})
endfunction()

if(CMAKE_CXX_COMPILER_ID STREQUAL "Clang" AND KEELSON_PCH)
  set(keelson_precompiles ON)
  # Without a timestamp in it, ccache can reuse the precompiled header and all that depends on it.
  add_compile_options("SHELL:-Xclang -fno-pch-timestamp")
  function(keelson_reuse_pch target pch)
    target_precompile_headers(${target} REUSE_FROM ${pch})
  endfunction()
else()
  # GCC rejects a precompiled header whose macros differ at all from the target's.
  function(keelson_reuse_pch target pch)
  endfunction()
endif()

# Gives `target` every .cpp file under the listed folders.
function(keelson_sources target)
  list(TRANSFORM ARGN APPEND "/*.cpp")
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
  target_sources(${target} PRIVATE ${sources})
endfunction()

# Compiles `target` as keelson's own source: strict warnings, and the private headers in reach.
function(keelson_own target)
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/src)
  target_compile_options(${target} PRIVATE ${keelson_warnings})
  target_link_libraries(${target} PRIVATE fmt::fmt)
  keelson_reuse_pch(${target} keelson_pch)
endfunction()

# Makes the static library keelson_<name> from src/<name>/.
function(keelson_layer name)
  add_library(keelson_${name} STATIC)
  keelson_sources(keelson_${name} ${PROJECT_SOURCE_DIR}/src/${name})
  keelson_own(keelson_${name})
endfunction()
