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
file(WRITE ${work}/client.cpp "#include <ctc.h>\nint main() { return get_warpctc_version() - 2; }")
file(GLOB_RECURSE warpctc ${work}/prefix/libwarpctc.so)
cmake_path(GET warpctc PARENT_PATH lib)
run(${COMPILER} ${work}/client.cpp -I${work}/prefix/include -L${lib} -Wl,-rpath,${lib} -lwarpctc
    -o ${work}/client)
run(${work}/client)
run(${CMAKE_COMMAND} -S ${SOURCE}/examples/cpp -B ${work}/example
    -D CMAKE_PREFIX_PATH=${work}/prefix -D CMAKE_CXX_COMPILER=${COMPILER})
run(${CMAKE_COMMAND} --build ${work}/example)

function(expect example pattern)
  run(${work}/example/${example})
  if(NOT output MATCHES "${pattern}")
    message(FATAL_ERROR "${example} printed:\n${output}")
  endif()
endfunction()

expect(fleet "north: 6\\.0.*south: -3\\.0")
expect(xor "0 xor 0 = -?0\\.0.*0 xor 1 = 1\\.0.*1 xor 0 = 1\\.0.*1 xor 1 = -?0\\.0")
expect(cart_pole "Balanced 100 of 100")
expect(own_loop "Right on (9[5-9]|100)% of new points")

# docs/tutorials/ctc.md shows this program, and what it prints.
run(${work}/example/ctc)
file(READ ${SOURCE}/examples/cpp/ctc.cpp program)
string(REGEX MATCH "#include <shoal.*" program "${program}")
file(READ ${SOURCE}/docs/tutorials/ctc.md page)
string(FIND "${page}" "${program}```\n\n```text output\n${output}```" place)
if(place LESS 0)
  message(FATAL_ERROR "docs/tutorials/ctc.md should show examples/cpp/ctc.cpp, and then:\n${output}")
endif()
