# Installs the build, moves the result, and builds and runs examples/cpp against it.

set(work ${BUILD}/install-check)
file(REMOVE_RECURSE ${work})

function(run)
  execute_process(COMMAND ${ARGV} WORKING_DIRECTORY ${BUILD} OUTPUT_VARIABLE output
                  COMMAND_ERROR_IS_FATAL ANY)
  set(output "${output}" PARENT_SCOPE)
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --prefix ${work}/staged)
file(RENAME ${work}/staged ${work}/prefix)
run(${work}/prefix/bin/shoal --version)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/cpp -B ${work}/example
    -D CMAKE_PREFIX_PATH=${work}/prefix -D CMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --build ${work}/example)
run(${work}/example/fleet)
if(NOT output MATCHES "north: 6\\.0.*south: -3\\.0")
  message(FATAL_ERROR "The example printed:\n${output}")
endif()
