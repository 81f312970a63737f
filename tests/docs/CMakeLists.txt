# Every C++ listing in the docs is compiled. The second of docs/objects.md becomes
# listings/objects_2.inc, which a file here must include in surroundings that suit it.

file(GLOB_RECURSE pages CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/docs/*.md)
list(APPEND pages ${PROJECT_SOURCE_DIR}/README.md ${PROJECT_SOURCE_DIR}/CONTRIBUTING.md)
# The tutorial's are the files in examples/, as a test checks.
list(FILTER pages EXCLUDE REGEX "/tutorial.md$")
file(GLOB_RECURSE surroundings CONFIGURE_DEPENDS *.cpp *.hpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages} ${surroundings})
foreach(file IN LISTS surroundings)
  file(READ ${file} text)
  string(APPEND includers "${text}")
endforeach()

foreach(page IN LISTS pages)
  cmake_path(GET page STEM stem)
  file(READ ${page} rest)
  set(number 0)
  while(rest MATCHES "```cpp\n(.*)")
    set(rest "${CMAKE_MATCH_1}")
    string(FIND "${rest}" "```" end)
    string(SUBSTRING "${rest}" 0 ${end} listing)
    math(EXPR number "${number} + 1")
    set(name listings/${stem}_${number}.inc)
    file(CONFIGURE OUTPUT ${name} CONTENT "// NOLINTBEGIN\n@listing@// NOLINTEND\n" @ONLY)
    if(NOT includers MATCHES "#include \"${name}\"")
      message(SEND_ERROR "No file in tests/docs includes ${name}, a listing of ${page}")
    endif()
  endwhile()
endforeach()

add_library(docs_listings OBJECT ${surroundings})
target_include_directories(docs_listings PRIVATE . .. ${CMAKE_CURRENT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(docs_listings PRIVATE keelson_app Catch2::Catch2)
