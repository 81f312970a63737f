# A project of your own needs only find_package(keelson) and the target keelson::keelson.

add_executable(example_readiness readiness/main.cpp)
add_executable(example_service service/main.cpp)
add_executable(example_kv_operator kv-operator/controller.cpp kv-operator/definition.cpp
                                   kv-operator/main.cpp kv-operator/plan.cpp kv-operator/webhooks.cpp)

# starter/ is a project of its own, which `keelson new` copies and `./dev package` builds as one.
add_executable(example_starter_test starter/operator.cpp starter/test.cpp)
target_link_libraries(example_starter_test PRIVATE keelson::testkit)
foreach(server simulated real)
  add_test(NAME example_starter_${server} COMMAND example_starter_test ${server}
           WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/starter)
endforeach()

# In keelson's own build, compile time matters more than speed.
foreach(name readiness service kv_operator starter_test)
  target_link_libraries(example_${name} PRIVATE keelson::keelson)
  target_compile_options(example_${name} PRIVATE ${keelson_warnings} -O0)
endforeach()
add_dependencies(test_e2e_examples example_readiness example_service example_kv_operator)
