# The wheel's program and libraries. pyproject.toml, at the root, leads here.

cmake_minimum_required(VERSION 3.22)
project(shoal_wheel NONE)

set(SHOAL_BUILD "" CACHE PATH "A finished build to pack, in place of a new one")
cmake_path(SET source NORMALIZE ${PROJECT_SOURCE_DIR}/../..)

if(SHOAL_BUILD)
  set(is_for_others ON)
else()
  set(SHOAL_BUILD ${PROJECT_BINARY_DIR}/shoal)
  set(is_standalone ${WIN32})  # Windows has no C++ library that every machine shares.
  if(CMAKE_HOST_SYSTEM_NAME STREQUAL Linux)
    # Only for root, since pip may have no terminal on which to ask for a password.
    execute_process(COMMAND ${CMAKE_COMMAND} -E env SHOAL_SUDO=no ${source}/scripts/install-deps build)
    # A compiler of the user's own has a newer C++ library than the one that Python will have loaded.
    enable_language(CXX)
    execute_process(COMMAND ${CMAKE_CXX_COMPILER} -print-file-name=libstdc++.so
                    OUTPUT_VARIABLE runtime OUTPUT_STRIP_TRAILING_WHITESPACE)
    file(REAL_PATH ${runtime} runtime)
    if(EXISTS ${runtime} AND NOT runtime MATCHES "^/(usr/)?lib")
      set(is_standalone ON)
    endif()
  endif()
  set(settings -G ${CMAKE_GENERATOR} -DCMAKE_MAKE_PROGRAM=${CMAKE_MAKE_PROGRAM} -DCMAKE_INSTALL_LIBDIR=lib
               -DSHOAL_OWN_PYTHON=OFF -DSHOAL_STANDALONE=$<BOOL:${is_standalone}> -DSHOAL_PINNED=$<BOOL:${is_standalone}>)
  cmake_host_system_information(RESULT cores QUERY NUMBER_OF_LOGICAL_CORES)
  add_custom_target(shoal_build ALL USES_TERMINAL VERBATIM
    COMMAND ${CMAKE_COMMAND} -S ${source} --preset release -B ${SHOAL_BUILD} ${settings}
    COMMAND ${CMAKE_COMMAND} --build ${SHOAL_BUILD} --config Release -j ${cores} --target shoal_cli warpctc)
endif()

install(CODE "set(source [[${source}]])\nset(build [[${SHOAL_BUILD}]])\nset(is_for_others ${is_for_others})")
install(SCRIPT pack.cmake)
