# Installs `build` into the wheel, with what it needs at run time and nothing else.

set(root ${CMAKE_INSTALL_PREFIX})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${build} --prefix ${root} --strip
                        --component Unspecified  # That leaves out shoal-python/.
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

find_program(dpkg_query dpkg-query)
if(dpkg_query)
  execute_process(COMMAND ${source}/scripts/bundle ${root} COMMAND_ERROR_IS_FATAL ANY)
else()
  message(WARNING "This wheel will use the system's libraries. To pass it on, run auditwheel repair.")
endif()

# A wheel holds no links, so the library keeps the one name by which it is loaded.
file(REAL_PATH ${root}/lib/libshoal.so library)
file(RENAME ${library} ${root}/lib/libshoal.so.0)
file(REMOVE_RECURSE ${root}/lib/libshoal.so ${root}/lib/libwarpctc.so ${root}/lib/cmake
     ${root}/lib/spare ${root}/include)
