# Runs the GPU tests with `Small` in their name again: under Oclgrind, on the stand-in for CUDA, and
# through NVRTC. The suite Staged holds the tests that make sense only in one of these runs.

set(fake ${CMAKE_CURRENT_BINARY_DIR}/fake_cuda)
add_library(fake_cuda SHARED fake_cuda/driver.cpp fake_cuda/memory.cpp fake_cuda/modules.cpp
            fake_cuda/graphs.cpp fake_cuda/grid.cpp fake_cuda/tensor_core.cpp)
shoal_unite_folders(fake_cuda)
add_library(fake_nvrtc SHARED fake_cuda/compiler.cpp)
set_target_properties(fake_cuda PROPERTIES OUTPUT_NAME cuda SOVERSION 1)
set_target_properties(fake_nvrtc PROPERTIES OUTPUT_NAME nvrtc SOVERSION 12)
target_include_directories(fake_cuda PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(fake_cuda PRIVATE ${CMAKE_DL_LIBS})
target_compile_definitions(fake_nvrtc PRIVATE
                           FAKE_COMPILER="$<IF:$<CXX_COMPILER_ID:GNU>,${CMAKE_CXX_COMPILER},g++>"
                           FAKE_FOLDER="${CMAKE_CURRENT_SOURCE_DIR}/fake_cuda")
foreach(target fake_cuda fake_nvrtc)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${fake})
  target_compile_options(${target} PRIVATE -O0 -fno-sanitize=all)
  add_dependencies(shoal_tests ${target})
endforeach()

file(GLOB from_pip $ENV{CUDA_PATH}/lib/python3*/site-packages/nvidia/cu13/include)
find_path(CUDA_INCLUDE_DIR cuda.h HINTS $ENV{CUDA_HOME}/include /usr/local/cuda/include ${from_pip})
if(CUDA_INCLUDE_DIR)
  target_compile_definitions(shoal_tests PRIVATE SHOAL_CUDA_HEADER="${CUDA_INCLUDE_DIR}/cuda.h")
endif()

function(add_gpu_check name filter)
  cmake_parse_arguments(PARSE_ARGV 2 "" "" "" "UNDER;ENVIRONMENT;PROPERTIES")
  add_test(NAME ${name} COMMAND ${_UNDER} $<TARGET_FILE:shoal_tests> --gtest_filter=${filter})
  set_tests_properties(${name} PROPERTIES ENVIRONMENT "${_ENVIRONMENT}" COST 100 ${_PROPERTIES})
endfunction()

set(small "*Small*/cuda_0:*Small*/opencl_0")
set(on_fake LD_LIBRARY_PATH=${fake} SHOAL_TEST_GPUS=cuda:0 SHOAL_CACHE=${fake}/run/cache)
add_test(NAME Cuda.StartsAfresh COMMAND sh -c "rm -rf \"$0\" && mkdir -p \"$0/sources\"" ${fake}/run)
set_tests_properties(Cuda.StartsAfresh PROPERTIES FIXTURES_SETUP cuda_afresh)
add_gpu_check(Cuda.DriverTestsPassOnTheStandIn "GpuDriver.*:GpuCache.*:Staged.Cuda*-*.Small*"
              ENVIRONMENT ${on_fake} FAKE_CUDA_CAPABILITY=120
              PROPERTIES FIXTURES_REQUIRED cuda_afresh)
if(SHOAL_SANITIZE)
  return()
endif()

add_gpu_check(Cuda.TensorCoresPassOnTheStandIn "GpuTensorCores.*:GpuNets.BothSides*"
              ENVIRONMENT ${on_fake} FAKE_CUDA_CAPABILITY=80
              PROPERTIES FIXTURES_REQUIRED cuda_afresh FAIL_REGULAR_EXPRESSION "SKIPPED")
foreach(fault FAKE_CUDA_WRONG_MMA FAKE_NVRTC_LACKS_MMA)
  add_gpu_check(Cuda.PlainKernelsTakeOverWith_${fault} Staged.FaultyTensorCores*
                ENVIRONMENT ${on_fake} SHOAL_CACHE=${fake}/run/${fault} FAKE_CUDA_CAPABILITY=80 ${fault}=1
                PROPERTIES FIXTURES_REQUIRED cuda_afresh FAIL_REGULAR_EXPRESSION "SKIPPED")
endforeach()

add_gpu_check(Cuda.SmallTestsPassOnTheStandIn ${small}
              ENVIRONMENT ${on_fake} FAKE_NVRTC_SOURCES=${fake}/run/sources
              PROPERTIES FIXTURES_REQUIRED cuda_afresh FIXTURES_SETUP cuda_sources)
add_gpu_check(Cuda.StepsReplayedAsGraphsTrainAsOnTheCpu GpuRecurrent.TrainsAsOnTheCpu/cuda_0
              ENVIRONMENT ${on_fake} PROPERTIES FIXTURES_REQUIRED cuda_afresh)
foreach(capability 75 90)
  add_gpu_check(Cuda.SmallTestsKernelsCompileForSm${capability} Staged.NvrtcCompilesEverySource
                ENVIRONMENT SHOAL_TEST_SOURCES=${fake}/run/sources SHOAL_TEST_CAPABILITY=${capability}
                PROPERTIES FIXTURES_REQUIRED cuda_sources SKIP_REGULAR_EXPRESSION "SKIPPED")
endforeach()

find_file(OCLGRIND_ICD liboclgrind-rt-icd.so PATHS /usr/lib /usr/local/lib
          PATH_SUFFIXES oclgrind)
set(oclgrind UNDER ${CMAKE_CURRENT_LIST_DIR}/under-oclgrind ENVIRONMENT OCLGRIND_ICD=${OCLGRIND_ICD})
add_gpu_check(Oclgrind.SmallTestsAreCleanWith32KB ${small} ${oclgrind} OCLGRIND_LOCAL_MEM_SIZE=32768)
add_gpu_check(Oclgrind.SmallTestsAreCleanWith16KBAnd16Threads ${small} ${oclgrind}
              OCLGRIND_LOCAL_MEM_SIZE=16384 OCLGRIND_MAX_WGSIZE=24)
add_gpu_check(Oclgrind.FindsAPlantedRaceAndOverrun Staged.PlantsFaults ${oclgrind}
              PROPERTIES PASS_REGULAR_EXPRESSION "Invalid write.*data race.*Oclgrind found a fault")
