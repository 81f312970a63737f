# What `cmake --install` and CPack deliver.

include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(libraries keelson_model keelson_net keelson_actors keelson_operator keelson_testkit)
foreach(library IN LISTS libraries)
  string(REPLACE "keelson_" "" name ${library})
  set_target_properties(${library} PROPERTIES EXPORT_NAME ${name})
endforeach()
install(TARGETS keelson ${libraries} EXPORT keelson-targets
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/keelson TYPE INCLUDE)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/keelson)
install(EXPORT keelson-targets NAMESPACE keelson:: DESTINATION ${package_dir})
write_basic_package_version_file(keelson-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES cmake/keelson-config.cmake cmake/library_dependencies.cmake
              ${PROJECT_BINARY_DIR}/keelson-config-version.cmake DESTINATION ${package_dir})

add_custom_target(keelson_installable)
add_dependencies(keelson_installable ${libraries})
if(KEELSON_BUILD_PROGRAMS)
  set_target_properties(keelson_cli keelson-bench PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
  install(TARGETS keelson-bench)
  # `./dev package` sets this, once it has made both files.
  if(KEELSON_INSTALL_STATIC)
    install(PROGRAMS ${PROJECT_BINARY_DIR}/static/keelson TYPE BIN)
    install(FILES ${PROJECT_BINARY_DIR}/static/NOTICES TYPE DOC)
  else()
    install(TARGETS keelson_cli)
  endif()
  install(FILES config.toml deploy/alerts.yaml DESTINATION ${CMAKE_INSTALL_DATADIR}/keelson)
  install(DIRECTORY deploy/chart DESTINATION ${CMAKE_INSTALL_DATADIR}/keelson)
  install(FILES CHANGELOG.md TYPE DOC)
  install(DIRECTORY docs/ TYPE DOC)
  add_dependencies(keelson_installable keelson_cli keelson-bench)
endif()

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR TGZ)
  set(CPACK_PACKAGE_FILE_NAME keelson-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR})
  set(CPACK_STRIP_FILES ON)
  include(CPack)
endif()
