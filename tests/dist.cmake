# What `make dist` packs beside the program, the library and the headers.

set(dist COMPONENT dist EXCLUDE_FROM_ALL)
set_target_properties(shoal_tests PROPERTIES INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
install(TARGETS shoal_tests DESTINATION tests ${dist})
install(TARGETS fake_cuda fake_nvrtc DESTINATION tests/fake_cuda ${dist})
install(DIRECTORY fixtures DESTINATION tests ${dist})
install(DIRECTORY ../docs ../examples DESTINATION . ${dist})
install(FILES ../README.md DESTINATION . ${dist})
install(DIRECTORY ../bench DESTINATION . ${dist} USE_SOURCE_PERMISSIONS
        FILES_MATCHING PATTERN *peers.py PATTERN *jobs.py PATTERN __pycache__ EXCLUDE)
install(PROGRAMS ../scripts/gpu-check DESTINATION scripts ${dist})

add_custom_target(dist
  COMMAND ${PROJECT_SOURCE_DIR}/scripts/dist ${PROJECT_BINARY_DIR}
          ${PROJECT_BINARY_DIR}/shoal-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}.tar.gz
  DEPENDS shoal_tests shoal_cli warpctc VERBATIM)

find_program(DPKG_QUERY dpkg-query)  # It tells whose licences to pack.
if(DPKG_QUERY AND NOT SHOAL_SANITIZE)
  add_test(NAME Install.TheArchiveRunsElsewhere
           COMMAND ${CMAKE_CURRENT_SOURCE_DIR}/install/dist.sh ${PROJECT_SOURCE_DIR} ${PROJECT_BINARY_DIR})
  set_tests_properties(Install.TheArchiveRunsElsewhere PROPERTIES FIXTURES_REQUIRED python)
endif()
