# Parquet files and workbooks are decoded by Apache Arrow and calamine, which Debian does not have.
# The library holds src/io/tables/codec/, and runs it with the Python in shoal-python/ beside it.

foreach(module protocol workbook parquet main)
  shoal_embed_file(codec/${module}.h shoal::codec_modules ${module}_py
                   ${PROJECT_SOURCE_DIR}/src/io/tables/codec/codec_${module}.py)
endforeach()

# A wheel uses the packages of the Python that it is installed in.
option(SHOAL_OWN_PYTHON "Install the packages for Parquet and workbooks into the build, with pip" ON)
if(SHOAL_OWN_PYTHON AND NOT SHOAL_SANITIZE AND NOT CMAKE_CROSSCOMPILING AND NOT WIN32)
  add_custom_target(shoal_python ALL VERBATIM
    COMMAND ${PROJECT_SOURCE_DIR}/scripts/codec-env ${PROJECT_BINARY_DIR}/shoal-python)
  add_dependencies(shoal_cli shoal_python)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/shoal-python DESTINATION ${CMAKE_INSTALL_LIBDIR}
          USE_SOURCE_PERMISSIONS OPTIONAL MESSAGE_NEVER COMPONENT python
          REGEX "/pyarrow/(include|src|tests)$" EXCLUDE)
endif()
