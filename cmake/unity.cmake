# Compiles each folder of a target as one unit, so that the headers its files share are parsed, and
# their templates instantiated, once. CMake leaves a file with options or definitions of its own alone.

option(SHOAL_UNITY "Compile each folder as one unit; turn off for quick rebuilds after an edit" ON)

function(shoal_unite_folders target)
  if(NOT SHOAL_UNITY)
    return()
  endif()
  set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
  get_target_property(sources ${target} SOURCES)
  foreach(source IN LISTS sources)
    cmake_path(ABSOLUTE_PATH source)
    # Highway includes such a file again for each instruction set.
    file(STRINGS ${source} includes_itself REGEX "^#define HWY_TARGET_INCLUDE")
    if(NOT includes_itself)
      cmake_path(GET source PARENT_PATH folder)
      cmake_path(RELATIVE_PATH folder BASE_DIRECTORY ${PROJECT_SOURCE_DIR})
      string(MAKE_C_IDENTIFIER ${folder} group)
      set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
  endforeach()
endfunction()

# CMake ignores the options of a file that does not exist, so a rename would lose them in silence.
function(shoal_require_paths)
  foreach(path IN LISTS ARGN)
    if(NOT EXISTS ${PROJECT_SOURCE_DIR}/${path})
      message(FATAL_ERROR "${path} is given compiler options, but does not exist")
    endif()
  endforeach()
endfunction()

# Adds a compiler option to the units of the folders named, without their subfolders.
function(shoal_add_unit_option target option)
  shoal_require_paths(${ARGN})
  foreach(folder IN LISTS ARGN)
    string(MAKE_C_IDENTIFIER ${folder} group)
    set_property(SOURCE ${CMAKE_CURRENT_BINARY_DIR}/CMakeFiles/${target}.dir/Unity/unity_${group}_cxx.cxx
                 APPEND PROPERTY COMPILE_OPTIONS ${option})
  endforeach()
endfunction()

# Compiles the units of the folders named at -O1, in little over half the time. It is for those that
# do no work for each row or weight.
function(shoal_optimise_lightly target)
  if(CMAKE_CXX_FLAGS_RELEASE MATCHES "-O[23]" AND NOT MSVC)
    shoal_add_unit_option(${target} $<$<CONFIG:Release>:-O1> ${ARGN})
    if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 12.3
       AND CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
      # It comes with -O2, and the precompiled header serves only a unit that has it too.
      shoal_add_unit_option(${target} $<$<CONFIG:Release>:-mvzeroupper> ${ARGN})
    endif()
  endif()
endfunction()
