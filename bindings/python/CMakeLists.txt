# The wheel's program and libraries. pyproject.toml, at the root, leads here.

cmake_minimum_required(VERSION 3.22)
project(shoal_wheel NONE)

set(SHOAL_BUILD "" CACHE PATH "A finished build to pack, in place of a new one")
cmake_path(SET source NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

if(NOT SHOAL_BUILD)
  set(SHOAL_BUILD ${PROJECT_BINARY_DIR}/shoal)
  # pip may have no terminal on which to ask for a password.
  execute_process(COMMAND ${CMAKE_COMMAND} -E env SHOAL_SUDO=no ${source}/scripts/install-deps build
                  COMMAND_ERROR_IS_FATAL ANY)
  add_custom_target(shoal_build ALL USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -S ${source} --preset release -B ${SHOAL_BUILD} -DCMAKE_INSTALL_LIBDIR=lib
            -DSHOAL_OWN_PYTHON=OFF
    COMMAND ${CMAKE_COMMAND} --build ${SHOAL_BUILD} --target shoal_cli warpctc)
endif()

install(CODE "set(source [[${source}]])\nset(build [[${SHOAL_BUILD}]])")
install(SCRIPT pack.cmake)
