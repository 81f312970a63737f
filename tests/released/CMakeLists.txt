# Programs as a release published them: its examples, which are also its tutorial's listings. They
# are never edited, so a change that stops one from building, or makes it warn, breaks users too.
# Each release adds a folder, named after its commit.

function(keelson_released name)
  list(TRANSFORM ARGN PREPEND 8890a2d/)
  add_executable(released_${name} ${ARGN})
  target_link_libraries(released_${name} PRIVATE keelson::keelson)
  target_compile_options(released_${name} PRIVATE ${keelson_warnings})
endfunction()

add_library(released_sites STATIC 8890a2d/operator/controller.cpp 8890a2d/operator/webhooks.cpp)
target_link_libraries(released_sites PUBLIC keelson::keelson)
target_compile_options(released_sites PRIVATE ${keelson_warnings})

keelson_released(readiness readiness/main.cpp)
keelson_released(service service/main.cpp)
keelson_released(operator operator/main.cpp)
target_link_libraries(released_operator PRIVATE released_sites)

keelson_released(kit kit/main.cpp)
target_link_libraries(released_kit PRIVATE keelson::testkit)
add_test(NAME released_kit COMMAND released_kit)

keelson_released(site operator/site_test.cpp)
target_link_libraries(released_site PRIVATE released_sites keelson::testkit keelson_test_main
                                            keelson_test_support)
file(REAL_PATH 8890a2d/operator/crd.yaml site_crd)
target_compile_definitions(released_site PRIVATE SITE_CRD="${site_crd}")
add_test(NAME released_site COMMAND released_site)

add_test(NAME released_unedited COMMAND sha256sum --check --quiet SHA256SUMS
         WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR})
