# Uses libwarpctc.so from C, on the CPU and on the stand-in for CUDA.

add_executable(warpctc_client warpctc/client.c)
target_include_directories(warpctc_client PRIVATE . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(warpctc_client PRIVATE warpctc fake_cuda Threads::Threads m)
target_compile_options(warpctc_client PRIVATE -O0)
if(SHOAL_SANITIZE)
  # The library's checks of C++ types need the sanitizer's run-time library for C++.
  set_target_properties(warpctc_client PROPERTIES LINKER_LANGUAGE CXX)
endif()
add_dependencies(warpctc_client fake_nvrtc)

add_test(NAME WarpCtc.ServesCOnTheCpu COMMAND warpctc_client)
add_test(NAME WarpCtc.ServesCOnTheStandIn COMMAND warpctc_client cuda)
set_tests_properties(WarpCtc.ServesCOnTheStandIn PROPERTIES FIXTURES_REQUIRED cuda_afresh
                     ENVIRONMENT "${on_fake}")
set_tests_properties(WarpCtc.ServesCOnTheCpu WarpCtc.ServesCOnTheStandIn PROPERTIES TIMEOUT 90)
if(NOT SHOAL_SANITIZE)
  add_test(NAME WarpCtc.ExportsItsInterfaceAlone
           COMMAND sh -c "${CMAKE_NM} -D --defined-only \"$0\" | wc -l; ldd \"$0\"" $<TARGET_FILE:warpctc>)
  set_tests_properties(WarpCtc.ExportsItsInterfaceAlone PROPERTIES PASS_REGULAR_EXPRESSION "^6\n"
                       FAIL_REGULAR_EXPRESSION "libshoal|libsndfile|libcuda")
endif()
