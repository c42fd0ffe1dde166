shoal_dependency(googletest PACKAGE GTest CONFIG TARGETS GTest::gmock_main
                 INCLUDE googletest/include googletest googlemock/include googlemock
                 SOURCES googletest/src/gtest-all.cc googlemock/src/gmock-all.cc googlemock/src/gmock_main.cc)
shoal_dependency(rapidcheck PACKAGE rapidcheck CONFIG TARGETS rapidcheck INCLUDE include SOURCES src/*.cpp src/*/*.cpp src/*/*/*.cpp)
if(rapidcheck_pinned)
  set_target_properties(shoal_rapidcheck PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
endif()

set(SHOAL_TEST_FOLDERS . CACHE STRING "The folders of tests to build, such as cpu;gpu")
list(TRANSFORM SHOAL_TEST_FOLDERS REPLACE "(.+)" "\\1/*_test.cpp" OUTPUT_VARIABLE patterns)
list(TRANSFORM patterns REPLACE "^\\./" "")
file(GLOB_RECURSE SHOAL_TEST_SOURCES CONFIGURE_DEPENDS ${patterns} support/*.cpp)
if(NOT LINUX)
  # The other systems run the tests of the CPU path that need no Unix tools.
  list(FILTER SHOAL_TEST_SOURCES EXCLUDE REGEX
       "/tests/(backend/gpu|base/linux|train/dist)/|/support/(browser|gpu_nets|nvrtc|shell)[.]")
  foreach(source IN LISTS SHOAL_TEST_SOURCES)
    file(STRINGS ${source} unix REGEX "^#include .(shoal/armadillo|support/(browser|long_jobs|shell)[.]h)")
    if(unix)
      list(REMOVE_ITEM SHOAL_TEST_SOURCES ${source})
    endif()
  endforeach()
endif()
set(SHOAL_TESTS_NAMED "" CACHE STRING "Outside base and train, build only files with a test whose name matches")
if(SHOAL_TESTS_NAMED)
  set(others ${SHOAL_TEST_SOURCES})
  list(FILTER others EXCLUDE REGEX "/tests/(base|train|support)/")
  foreach(source IN LISTS others)
    file(STRINGS ${source} named REGEX "^(TEST|INSTANTIATE).*(${SHOAL_TESTS_NAMED})")
    if(NOT named)
      list(REMOVE_ITEM SHOAL_TEST_SOURCES ${source})
    endif()
  endforeach()
endif()
include(borrow.cmake)
add_executable(shoal_tests ${SHOAL_TEST_SOURCES})
target_include_directories(shoal_tests PRIVATE .)
target_link_libraries(shoal_tests PRIVATE shoal_objects ${SHOAL_BORROWED_OBJECTS}
                      shoal_googletest shoal_rapidcheck)
target_compile_definitions(shoal_tests PRIVATE SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
# The tests' own code is not what runs long, and its macros are slow to optimise.
target_compile_options(shoal_tests PRIVATE ${SHOAL_UNOPTIMISED})
# But the oracle walks a million steps.
set_source_files_properties(support/reference_cells.cpp support/step_problem.cpp
                            support/reference_ctc.cpp PROPERTIES
                            COMPILE_OPTIONS -O2 SKIP_PRECOMPILE_HEADERS ON)
# And the headers evaluate small matrices themselves only when optimised.
set_source_files_properties(backend/matrix/small_test.cpp PROPERTIES
                            COMPILE_OPTIONS "-O2;$<$<NOT:$<CXX_COMPILER_ID:MSVC>>:-ffp-contract=fast>" SKIP_PRECOMPILE_HEADERS ON)
if(NOT SHOAL_BORROW_TESTS)
  target_precompile_headers(shoal_tests PRIVATE <gmock/gmock.h> <fmt/format.h> <nlohmann/json.hpp>
                            <filesystem>)
endif()
shoal_unite_folders(shoal_tests)
add_dependencies(shoal_tests shoal_cli)
if(TARGET soxr)
  add_custom_command(TARGET shoal_tests POST_BUILD VERBATIM COMMAND ${CMAKE_COMMAND} -E copy
    $<TARGET_FILE:soxr> $<TARGET_FILE_DIR:shoal_tests>/$<IF:$<BOOL:${WIN32}>,soxr.dll,$<IF:$<BOOL:${APPLE}>,libsoxr.0.dylib,libsoxr.so.0>>)
endif()

include(GoogleTest)
gtest_discover_tests(shoal_tests DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES TEST_FILTER -Staged.*)
if(NOT LINUX)
  # All that differs between systems is in base/, which this builds and tests alone.
  set(base ${SHOAL_LIBRARY_SOURCES} ${SHOAL_CONSOLE_SOURCE})
  list(FILTER base INCLUDE REGEX "^src/base/")
  list(TRANSFORM base PREPEND ${PROJECT_SOURCE_DIR}/)
  list(FILTER SHOAL_TEST_SOURCES INCLUDE REGEX "/tests/(base/|support/files[.])")
  add_executable(shoal_base_tests EXCLUDE_FROM_ALL ${base} ${SHOAL_TEST_SOURCES})
  target_include_directories(shoal_base_tests PRIVATE .)
  target_link_libraries(shoal_base_tests PRIVATE shoal_dependencies shoal_googletest shoal_rapidcheck)
  target_compile_definitions(shoal_base_tests PRIVATE SHOAL_EXPORTS SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
  shoal_unite_folders(shoal_base_tests)
  return()
endif()
include(backend/gpu/checks.cmake)
include(warpctc/checks.cmake)
include(fuzz/checks.cmake)
include(dist.cmake)
include(python.cmake)

if(NOT SHOAL_SANITIZE)
  add_test(NAME Pretraining.OneRoundLearns COMMAND shoal_pretrain 1 ${CMAKE_CURRENT_BINARY_DIR}/pretrained.f32)
  set_tests_properties(Pretraining.OneRoundLearns PROPERTIES PASS_REGULAR_EXPRESSION "loss 0\\.4")
  add_test(NAME Install.FindPackageBuildsTheExample
           COMMAND ${CMAKE_COMMAND} -D BUILD=${PROJECT_BINARY_DIR} -D SOURCE=${PROJECT_SOURCE_DIR}
                   -D COMPILER=${CMAKE_CXX_COMPILER} -P ${CMAKE_CURRENT_SOURCE_DIR}/install/check.cmake)
endif()
