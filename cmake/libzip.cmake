# The system's libzip is loaded by its name on demand. The pinned one is linked in, without ciphers.

if(NOT SHOAL_PINNED AND CMAKE_SYSTEM_NAME STREQUAL Linux)
  find_path(ZIP_INCLUDE_DIR zip.h)
  find_library(ZIP_LIBRARY libzip.so)
endif()
if(NOT SHOAL_PINNED AND ZIP_INCLUDE_DIR AND ZIP_LIBRARY)
  # The name has its major version, which differs between systems.
  file(REAL_PATH ${ZIP_LIBRARY} name)
  cmake_path(GET name FILENAME name)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)\\..*" "\\1" name ${name})
  target_compile_definitions(shoal_dependencies INTERFACE SHOAL_LIBZIP="${name}")
  target_include_directories(shoal_dependencies SYSTEM INTERFACE ${ZIP_INCLUDE_DIR})
  return()
endif()

function(shoal_build_libzip)
  shoal_pinned_source(libzip source)
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)  # Its options take these values.
  set(CMAKE_POLICY_VERSION_MINIMUM 3.5)
  foreach(option BUILD_SHARED_LIBS BUILD_TOOLS BUILD_REGRESS BUILD_OSSFUZZ BUILD_EXAMPLES BUILD_DOC
                 LIBZIP_DO_INSTALL ENABLE_COMMONCRYPTO ENABLE_GNUTLS ENABLE_MBEDTLS ENABLE_OPENSSL
                 ENABLE_WINDOWS_CRYPTO ENABLE_BZIP2 ENABLE_LZMA ENABLE_ZSTD)
    set(${option} OFF)
  endforeach()
  if(zlib_pinned)
    add_library(ZLIB::ZLIB ALIAS shoal_zlib)
    set(ZLIB_LIBRARY shoal_zlib)
    get_target_property(ZLIB_INCLUDE_DIR shoal_zlib INCLUDE_DIRECTORIES)
  endif()
  add_subdirectory(${source} libzip EXCLUDE_FROM_ALL)
  target_compile_options(zip PRIVATE -w)
endfunction()

shoal_build_libzip()
target_compile_definitions(shoal_dependencies INTERFACE ZIP_STATIC=)
target_link_libraries(shoal_dependencies INTERFACE zip)
