# A project of your own needs only find_package(keelson) and the target keelson::keelson.

add_executable(example_readiness readiness/main.cpp)
target_link_libraries(example_readiness PRIVATE keelson::keelson)

add_library(example_sites STATIC operator/controller.cpp operator/webhooks.cpp)
target_link_libraries(example_sites PUBLIC keelson::keelson)
add_executable(example_operator operator/main.cpp)
target_link_libraries(example_operator PRIVATE example_sites)

add_executable(example_service service/main.cpp)
target_link_libraries(example_service PRIVATE keelson::keelson)

# keelson_test_main is Catch2 and its main function.
add_executable(example_site_test operator/site_test.cpp)
target_link_libraries(example_site_test PRIVATE example_sites keelson::testkit keelson_test_main
                                                keelson_test_support)
file(REAL_PATH operator/crd.yaml site_crd)
target_compile_definitions(example_site_test PRIVATE SITE_CRD="${site_crd}")
add_test(NAME example_site COMMAND example_site_test)

# The rest is for keelson's own build, where compile time matters more than speed.
foreach(name readiness sites operator service site_test)
  target_compile_options(example_${name} PRIVATE ${keelson_warnings} -O0)
endforeach()
add_dependencies(test_e2e_examples example_readiness example_operator example_service)
