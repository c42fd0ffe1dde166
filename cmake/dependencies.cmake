# Each comes from the system if it is there, and otherwise from its pinned source. scripts/install-deps
# has their Debian names. codec.cmake adds two from Python.

include(cmake/pinned.cmake)

option(SHOAL_AUDIO "Read recordings, with libsndfile and libsoxr where they are installed" ON)
option(SHOAL_OPENCL "Use GPUs through OpenCL where it is installed" ON)

find_package(Threads REQUIRED)
add_library(shoal_dependencies INTERFACE)
target_include_directories(shoal_dependencies INTERFACE include src ${PROJECT_BINARY_DIR}/generated)
target_link_libraries(shoal_dependencies INTERFACE Threads::Threads ${CMAKE_DL_LIBS})
if(NOT WIN32)
  find_package(Iconv REQUIRED)
  target_link_libraries(shoal_dependencies INTERFACE Iconv::Iconv)
endif()

# The kernels are built for these alone. SVE's vectors, for one, cannot be members of a struct.
set(highway_targets "HWY_DISABLED_TARGETS=(~(HWY_AVX3|HWY_AVX2|HWY_NEON|HWY_EMU128|HWY_SCALAR))")
target_compile_definitions(shoal_dependencies INTERFACE ${highway_targets})

shoal_dependency(highway PACKAGE hwy 1.0 CONFIG TARGETS hwy::hwy hwy::hwy_contrib INCLUDE .
                 SOURCES hwy/abort.cc hwy/aligned_allocator.cc hwy/per_target.cc hwy/print.cc hwy/targets.cc
                         hwy/timer.cc hwy/contrib/sort/vqsort_f64a.cc
                 PUBLIC HWY_STATIC_DEFINE PRIVATE VQSORT_ONLY_STATIC=1 ${highway_targets})
shoal_dependency(fmt PACKAGE fmt 8 CONFIG TARGETS fmt::fmt INCLUDE include SOURCES src/format.cc
                 PUBLIC FMT_CONSTEVAL=)  # Clang 21 refuses that version's checks of format strings.
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_BUILD_TYPE STREQUAL Release)
  # Without optimisation, fmt's pragmas leave __OPTIMIZE__ defined, and GCC's intrinsics then fail.
  target_compile_options(shoal_fmt INTERFACE "-DFMT_GCC_PRAGMA(text)=")
endif()
shoal_dependency(json PACKAGE nlohmann_json 3.10 CONFIG TARGETS nlohmann_json::nlohmann_json INCLUDE include)
shoal_dependency(cli11 PACKAGE CLI11 2.1 CONFIG TARGETS CLI11::CLI11 INCLUDE include)
shoal_dependency(fast_float PACKAGE FastFloat CONFIG TARGETS FastFloat::fast_float INCLUDE include)
shoal_dependency(eigen PACKAGE Eigen3 3.4 CONFIG TARGETS Eigen3::Eigen INCLUDE .)
shoal_dependency(random123 HEADER Random123/philox.h INCLUDE include)
shoal_dependency(xxhash HEADER xxhash.h INCLUDE .)
shoal_dependency(protozero HEADER protozero/pbf_writer.hpp INCLUDE include)
shoal_dependency(utf8proc HEADER utf8proc.h LIBRARY utf8proc INCLUDE . SOURCES utf8proc.c PUBLIC UTF8PROC_STATIC)
shoal_dependency(cctz HEADER cctz/time_zone.h LIBRARY cctz INCLUDE include
                 SOURCES src/time_zone_*.cc src/civil_time_detail.cc src/zone_info_source.cc)
shoal_dependency(kissfft HEADER kiss_fftr.h LIBRARY kissfft-float INCLUDE . SOURCES kiss_fft.c kiss_fftr.c)
shoal_dependency(zlib PACKAGE ZLIB TARGETS ZLIB::ZLIB INCLUDE . SOURCES *.c
                 PRIVATE $<$<NOT:$<BOOL:${WIN32}>>:HAVE_UNISTD_H>)
target_link_libraries(shoal_dependencies INTERFACE shoal_highway shoal_fmt shoal_json shoal_fast_float shoal_eigen
                      shoal_random123 shoal_xxhash shoal_protozero shoal_utf8proc shoal_cctz shoal_kissfft shoal_zlib)
if(APPLE AND cctz_pinned)
  # It would need CoreFoundation, which is not safe in a forked child, only to find the local zone.
  set(lookup ${cctz_pinned}/src/time_zone_lookup.cc)
  file(READ ${lookup} text)
  string(REPLACE "defined(__APPLE__)" 0 text "${text}")
  file(CONFIGURE OUTPUT cctz_lookup.cc @ONLY CONTENT "@text@")
  set_source_files_properties(${lookup} PROPERTIES HEADER_FILE_ONLY ON)
  target_sources(shoal_cctz PRIVATE ${PROJECT_BINARY_DIR}/cctz_lookup.cc)
  target_include_directories(shoal_cctz PRIVATE ${cctz_pinned}/src)
endif()

# These libraries are loaded when they are first needed, so only their headers count here.
if(SHOAL_OPENCL)
  shoal_dependency(opencl HEADER CL/cl_icd.h INCLUDE .)
  target_link_libraries(shoal_dependencies INTERFACE shoal_opencl)
endif()
if(SHOAL_AUDIO)
  shoal_dependency(sndfile HEADER sndfile.h INCLUDE include)
  shoal_dependency(soxr HEADER soxr.h INCLUDE src)
  target_link_libraries(shoal_dependencies INTERFACE shoal_sndfile shoal_soxr)
  if(soxr_pinned)
    include(cmake/soxr.cmake)
  endif()
endif()
include(cmake/libzip.cmake)
