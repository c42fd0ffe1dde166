# libwarpctc.so, with warp-ctc's C interface. The linker takes from the archive only the folders that
# the CTC loss reaches, so nothing is compiled twice and libshoal is not needed.

add_library(shoal_archive STATIC $<TARGET_OBJECTS:shoal_objects>)

file(GLOB SHOAL_WARPCTC_SOURCES CONFIGURE_DEPENDS warpctc/*.cpp)
add_library(warpctc SHARED ${SHOAL_WARPCTC_SOURCES})
add_library(shoal::warpctc ALIAS warpctc)
target_link_libraries(warpctc PRIVATE shoal_archive shoal_dependencies)
target_include_directories(warpctc PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>
                                          $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
set(exports ${PROJECT_SOURCE_DIR}/warpctc/exports.map)
# Its threads outlive a call, so dlclose() must leave it loaded.
target_link_options(warpctc PRIVATE
                    LINKER:--version-script=${exports},--as-needed,--gc-sections,-z,nodelete)
# Like warp-ctc's, its soname has no version.
set_target_properties(warpctc PROPERTIES LINK_DEPENDS ${exports} INSTALL_RPATH "$ORIGIN")
shoal_unite_folders(warpctc)
shoal_optimise_lightly(warpctc warpctc)
