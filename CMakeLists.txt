cmake_minimum_required(VERSION 3.22)
project(shoal VERSION 0.1.0 LANGUAGES C CXX
        DESCRIPTION "Trains small neural networks, one or a hundred thousand at a time")

option(SHOAL_BUILD_TESTS "Build the tests" OFF)
option(SHOAL_WERROR "Treat compiler warnings as errors" OFF)
set(SHOAL_SANITIZE "" CACHE STRING "Sanitizers to build with, such as address,undefined")
set(SHOAL_BORROW_TESTS "" CACHE PATH "A build folder whose compiled tests are linked into this one")

if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_CXX_VISIBILITY_PRESET hidden)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)

include(GNUInstallDirs)
include(cmake/platform.cmake)
include(cmake/unity.cmake)
include(cmake/sanitize.cmake)
include(cmake/dependencies.cmake)
include(cmake/embed.cmake)

file(GLOB_RECURSE SHOAL_LIBRARY_SOURCES CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} src/*.cpp)
shoal_keep_own_system(SHOAL_LIBRARY_SOURCES)
set(SHOAL_CONSOLE_SOURCE ${SHOAL_LIBRARY_SOURCES})
list(FILTER SHOAL_CONSOLE_SOURCE INCLUDE REGEX "/console\\.cpp$")
list(REMOVE_ITEM SHOAL_LIBRARY_SOURCES ${SHOAL_CONSOLE_SOURCE})
list(FILTER SHOAL_LIBRARY_SOURCES EXCLUDE REGEX "/absent\\.cpp$")
if(NOT SHOAL_OPENCL)
  list(FILTER SHOAL_LIBRARY_SOURCES EXCLUDE REGEX "/opencl/")
  list(APPEND SHOAL_LIBRARY_SOURCES src/backend/gpu/opencl/absent.cpp)
endif()
if(NOT SHOAL_AUDIO)
  list(REMOVE_ITEM SHOAL_LIBRARY_SOURCES src/io/audio/audio_file.cpp src/data/audio/resampler.cpp)
  list(APPEND SHOAL_LIBRARY_SOURCES src/io/audio/absent.cpp src/data/audio/absent.cpp)
endif()

# Tests link these objects directly, to reach what the shared library hides.
add_library(shoal_objects OBJECT ${SHOAL_LIBRARY_SOURCES})
# Loops over rows and weights repay the longer compilation; the rest does not.
if(NOT MSVC)
  set(SHOAL_HOT_OPTIONS $<$<CONFIG:Release>:-O3>)
endif()
if(SHOAL_SANITIZE)
  list(APPEND SHOAL_HOT_OPTIONS $<$<CONFIG:Debug>:-O1>)
endif()
if(SHOAL_SANITIZE MATCHES address)
  # The check of scopes keeps every vector out of registers.
  list(APPEND SHOAL_HOT_OPTIONS -fno-sanitize-address-use-after-scope)
endif()
set(SHOAL_HOT_SOURCES
  src/backend/cpu/cpu_ops.cpp src/backend/cpu/cpu_device.cpp src/backend/cpu/patches.cpp
  src/backend/cpu/cell_kernels.cpp src/backend/cpu/cell_batch.cpp src/backend/cpu/cell_weights.cpp src/backend/cpu/cpu_lattice.cpp
  src/base/part_sums.cpp src/base/random.cpp src/base/statistics.cpp src/base/vector_math.cpp src/nn/ops/bins.cpp
  src/nn/ctc/align.cpp src/nn/ctc/step.cpp
  src/data/table/column_values.cpp src/io/csv/csv_block.cpp src/io/csv/csv_reader.cpp
  src/data/audio/log_mel.cpp src/io/audio/audio_file.cpp
  src/backend/matrix/cpu_kernels.cpp
  src/model/members/encog/encog_cell_run.cpp src/model/members/encog/encog_stepper.cpp
  src/backend/weights.cpp
  src/data/series/long_cycles.cpp src/data/series/rank_season.cpp src/data/series/series_kernels.cpp src/data/series/plain_forecasts.cpp src/data/series/mixing_rows.cpp
  src/data/series/anchor.cpp src/data/series/window_encoder.cpp src/data/series/step_encoder.cpp src/data/series/windows.cpp
  src/optim/cholesky.cpp src/optim/covariance.cpp src/optim/genetic.cpp src/optim/noise.cpp
  src/optim/particles.cpp src/optim/strategy.cpp src/optim/candidates.cpp)
shoal_require_paths(${SHOAL_HOT_SOURCES})
set_source_files_properties(${SHOAL_HOT_SOURCES} PROPERTIES
                            COMPILE_OPTIONS "${SHOAL_HOT_OPTIONS};${SHOAL_QUICK_REGISTERS}"
                            SKIP_PRECOMPILE_HEADERS ON)
# With the quick allocator, the products would spill all their sums at each of a sanitizer's checks.
set_source_files_properties(src/backend/cpu/cpu_ops.cpp PROPERTIES COMPILE_OPTIONS "${SHOAL_HOT_OPTIONS}")
target_compile_definitions(shoal_objects PRIVATE SHOAL_VERSION="${PROJECT_VERSION}" PUBLIC SHOAL_EXPORTS)
target_link_libraries(shoal_objects PUBLIC shoal_dependencies)
# Not nlohmann/json.hpp: every unit that sees it instantiates its parser, and few need it.
set(SHOAL_COMMON_HEADERS <fmt/format.h> <fmt/ranges.h> <algorithm> <array> <atomic> <charconv>
    <chrono> <cmath> <condition_variable> <deque> <filesystem> <functional> <map> <memory> <mutex>
    <numeric> <optional> <set> <span> <thread> <variant> <vector>)
target_precompile_headers(shoal_objects PRIVATE ${SHOAL_COMMON_HEADERS})
if(SHOAL_SANITIZE AND CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  target_precompile_headers(shoal_objects PRIVATE cmake/common_headers.h)
endif()
shoal_unite_folders(shoal_objects)
shoal_optimise_lightly(shoal_objects src/api src/api/backtest src/api/bench src/api/c src/api/options
                       src/api/report src/io/encog src/model/export src/model/file src/train/dist
                       src/backend/gpu src/backend/gpu/cuda src/backend/gpu/opencl)
# GCC's -O2 alone would leave their loops over the steps of a series scalar.
shoal_add_unit_option(shoal_objects $<$<CXX_COMPILER_ID:GNU>:-ftree-vectorize>
                      src/data/series src/model/forecast)
shoal_check_alignment(shoal_objects src/io)

add_library(shoal SHARED)
add_library(shoal::shoal ALIAS shoal)
target_link_libraries(shoal PRIVATE shoal_objects)
shoal_export(shoal include/shoal/shoal.h "shoal_[a-z0-9_]+" ${PROJECT_SOURCE_DIR}/src/exports.map)
if(TARGET soxr)
  add_dependencies(shoal soxr)
endif()
if(LINUX AND NOT SHOAL_SANITIZE)
  target_link_options(shoal PRIVATE LINKER:--no-undefined)
endif()
target_compile_features(shoal PUBLIC cxx_std_20)
target_include_directories(shoal PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                        $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
# On Windows too it is libshoal, or it would have the name of the C# assembly, Shoal.dll.
set_target_properties(shoal PROPERTIES VERSION ${PROJECT_VERSION} SOVERSION ${PROJECT_VERSION_MAJOR}
                      PREFIX lib IMPORT_PREFIX lib INSTALL_RPATH "${SHOAL_ORIGIN}")

file(GLOB SHOAL_CLI_SOURCES CONFIGURE_DEPENDS cli/*.cpp)
# Apart from the program, so that they need not wait for what it depends on.
add_library(shoal_cli_objects OBJECT ${SHOAL_CLI_SOURCES} ${SHOAL_CONSOLE_SOURCE})
target_include_directories(shoal_cli_objects PRIVATE include src ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(shoal_cli_objects PUBLIC shoal_cli11 shoal_fmt shoal_json)
shoal_unite_folders(shoal_cli_objects)
shoal_optimise_lightly(shoal_cli_objects cli)
add_executable(shoal_cli)
target_link_libraries(shoal_cli PRIVATE shoal_cli_objects)
if(SHOAL_STANDALONE)
  target_link_libraries(shoal_cli_objects PRIVATE shoal_objects)
  target_link_libraries(shoal_cli PRIVATE shoal_objects)
  add_dependencies(shoal_cli shoal)
else()
  target_link_libraries(shoal_cli PRIVATE shoal)
endif()
set_target_properties(shoal_cli PROPERTIES OUTPUT_NAME shoal
                      INSTALL_RPATH "${SHOAL_ORIGIN}/../${CMAKE_INSTALL_LIBDIR}")

include(cmake/mixing_net.cmake)
include(cmake/page.cmake)
include(cmake/codec.cmake)
include(cmake/mpi.cmake)
include(cmake/warpctc.cmake)
include(cmake/shell.cmake)
include(cmake/install.cmake)

if(SHOAL_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
