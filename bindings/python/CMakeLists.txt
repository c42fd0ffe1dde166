# The wheel's program and libraries. pyproject.toml, at the root, leads here.

cmake_minimum_required(VERSION 3.22)
project(shoal_wheel NONE)

set(SHOAL_BUILD "" CACHE PATH "A finished build to pack, in place of a new one")
cmake_path(SET source NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

if(SHOAL_BUILD)
  set(is_for_others ON)
else()
  set(SHOAL_BUILD ${PROJECT_BINARY_DIR}/shoal)
  if(CMAKE_HOST_SYSTEM_NAME STREQUAL Linux)
    # Only for root, since pip may have no terminal on which to ask for a password.
    execute_process(COMMAND ${CMAKE_COMMAND} -E env SHOAL_SUDO=no ${source}/scripts/install-deps build)
  endif()
  # Windows has no C++ library that every machine shares.
  set(settings -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_INSTALL_LIBDIR=lib
               -DSHOAL_OWN_PYTHON=OFF -DSHOAL_STANDALONE=$<BOOL:${WIN32}>)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  add_custom_target(shoal_build ALL USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -S ${source} --preset release -B ${SHOAL_BUILD} ${settings}
    COMMAND ${CMAKE_COMMAND} --build ${SHOAL_BUILD} --config Release -j ${cores} --target shoal_cli warpctc)
endif()

install(CODE "set(source [[${source}]])\nset(build [[${SHOAL_BUILD}]])\nset(is_for_others ${is_for_others})")
install(SCRIPT pack.cmake)
