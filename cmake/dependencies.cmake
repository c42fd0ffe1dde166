# These are system packages; scripts/install-deps lists their Debian names. codec.cmake adds two
# from Python.

find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)
find_package(Iconv REQUIRED)
set(Boost_USE_STATIC_LIBS ON)  # It is a few hundred bytes, and one library less to ship.
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS context)
find_package(hwy 1.0 CONFIG REQUIRED)
find_package(fmt 8 CONFIG REQUIRED)
find_package(nlohmann_json 3.10 CONFIG REQUIRED)
find_package(FastFloat CONFIG REQUIRED)
find_package(Eigen3 3.4 CONFIG REQUIRED)
find_package(CLI11 2.1 CONFIG REQUIRED)
find_path(RANDOM123_INCLUDE_DIR Random123/philox.h REQUIRED)
find_path(XXHASH_INCLUDE_DIR xxhash.h REQUIRED)
find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_writer.hpp REQUIRED)
find_path(UTF8PROC_INCLUDE_DIR utf8proc.h REQUIRED)
find_library(UTF8PROC_LIBRARY utf8proc REQUIRED)
find_path(CCTZ_INCLUDE_DIR cctz/time_zone.h REQUIRED)
find_library(CCTZ_LIBRARY cctz REQUIRED)
find_path(OPENCL_INCLUDE_DIR CL/cl_icd.h REQUIRED)  # The library is loaded at run time.
find_path(KISSFFT_INCLUDE_DIR kiss_fftr.h PATH_SUFFIXES kissfft REQUIRED)
find_library(KISSFFT_LIBRARY kissfft-float REQUIRED)
# These three are loaded when a file first needs them. scripts/bundle names them too.
find_path(SNDFILE_INCLUDE_DIR sndfile.h REQUIRED)
find_path(SOXR_INCLUDE_DIR soxr.h REQUIRED)
find_path(ZIP_INCLUDE_DIR zip.h REQUIRED)
find_library(ZIP_LIBRARY zip REQUIRED)
