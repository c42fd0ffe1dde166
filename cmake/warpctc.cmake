# libwarpctc.so, with warp-ctc's C interface. The linker takes from the archive only the folders that
# the CTC loss reaches, so nothing is compiled twice and libshoal is not needed.

add_library(shoal_archive STATIC $<TARGET_OBJECTS:shoal_objects>)

file(GLOB SHOAL_WARPCTC_SOURCES CONFIGURE_DEPENDS warpctc/*.cpp)
add_library(warpctc SHARED ${SHOAL_WARPCTC_SOURCES})
add_library(shoal::warpctc ALIAS warpctc)
target_link_libraries(warpctc PRIVATE shoal_archive shoal_dependencies)
target_include_directories(warpctc PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
target_compile_definitions(warpctc PRIVATE SHOAL_EXPORTS)
shoal_export(warpctc include/ctc.h "[A-Za-z_]+" ${PROJECT_SOURCE_DIR}/warpctc/exports.map)
if(LINUX)
  target_link_options(warpctc PRIVATE LINKER:--as-needed,--gc-sections)
endif()
# Like warp-ctc's, its soname has no version.
set_target_properties(warpctc PROPERTIES INSTALL_RPATH "${SHOAL_ORIGIN}")
shoal_unite_folders(warpctc)
shoal_optimise_lightly(warpctc warpctc)
