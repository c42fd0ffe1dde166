# Parquet files and workbooks are decoded by Apache Arrow and calamine, which Debian does not have.
# The library holds src/io/tables/codec.py, and runs it with the Python in shoal-python/ beside it.

shoal_embed_file(codec_script.h shoal kCodecScript ${PROJECT_SOURCE_DIR}/src/io/tables/codec.py)

# A wheel uses the packages of the Python that it is installed in.
option(SHOAL_OWN_PYTHON "Install the packages that codec.py needs into the build, with pip" ON)
if(SHOAL_OWN_PYTHON AND NOT SHOAL_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
  add_custom_target(shoal_python ALL VERBATIM
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/codec-env ${PROJECT_BINARY_DIR}/shoal-python)
  add_dependencies(shoal_cli shoal_python)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/shoal-python DESTINATION ${CMAKE_INSTALL_LIBDIR}
          USE_SOURCE_PERMISSIONS OPTIONAL MESSAGE_NEVER COMPONENT python
          REGEX "/pyarrow/(include|src|tests)$" EXCLUDE)
endif()
