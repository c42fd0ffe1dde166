# The program, the libraries, their headers, and what find_package(shoal) needs.

include(CMakePackageConfigHelpers)

set(SHOAL_CMAKE_DIR ${CMAKE_INSTALL_LIBDIR}/cmake/shoal)
install(TARGETS shoal warpctc EXPORT shoal)
install(TARGETS shoal_cli)
install(DIRECTORY include/shoal TYPE INCLUDE)
install(FILES include/ctc.h TYPE INCLUDE)
install(FILES LICENSE TYPE DOC)
install(EXPORT shoal NAMESPACE shoal:: FILE shoalConfig.cmake DESTINATION ${SHOAL_CMAKE_DIR})
write_basic_package_version_file(shoalConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/shoalConfigVersion.cmake DESTINATION ${SHOAL_CMAKE_DIR})
