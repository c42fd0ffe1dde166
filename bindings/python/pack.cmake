# Installs `build` into the wheel, with what it needs at run time and nothing else.

set(root ${CMAKE_INSTALL_PREFIX})
execute_process(COMMAND ${CMAKE_COMMAND} --install ${build} --config Release --prefix ${root} --strip
                        --component Unspecified  # That leaves out shoal-python/.
                OUTPUT_QUIET COMMAND_ERROR_IS_FATAL ANY)

file(STRINGS ${build}/CMakeCache.txt is_standalone REGEX "^SHOAL_STANDALONE:BOOL=(ON|TRUE|1)$")
if(is_for_others AND NOT is_standalone)
  execute_process(COMMAND ${source}/scripts/bundle ${root} COMMAND_ERROR_IS_FATAL ANY)
endif()

# A wheel holds no links, so the library keeps the one name by which it is loaded.
foreach(name libshoal.so.0 libshoal.0.dylib)
  if(EXISTS ${root}/lib/${name})
    file(REAL_PATH ${root}/lib/${name} library)
    file(RENAME ${library} ${root}/lib/${name})
  endif()
endforeach()
file(GLOB unused ${root}/*/*warpctc* ${root}/lib/*.a ${root}/lib/*.lib)
file(REMOVE_RECURSE ${unused} ${root}/lib/libshoal.so ${root}/lib/libshoal.dylib ${root}/lib/cmake
     ${root}/lib/spare ${root}/include)
