# What differs between systems and compilers.

if(CMAKE_SYSTEM_NAME STREQUAL Linux)
  set(LINUX ON)
endif()

# Kernels ask for each fused multiply-add by name. Letting the compiler add more would make a row's
# result depend on which copy of a loop it fell in.
if(MSVC)
  # It warns of GCC's pragmas and attributes, which are only hints, and of each exported class that
  # holds one of the standard library's.
  add_compile_options(/utf-8 /bigobj /fp:precise /Zc:preprocessor /wd4068 /wd5030 /wd4251 /wd4275
                      "$<$<COMPILE_LANGUAGE:CXX>:/EHs;/permissive-;/Zc:__cplusplus>")
  add_compile_definitions(NOMINMAX _CRT_SECURE_NO_WARNINGS)
  set(SHOAL_UNOPTIMISED /Od)
else()
  add_compile_options(-Wall -Wextra -ffp-contract=off -fno-math-errno $<$<BOOL:${SHOAL_WERROR}>:-Werror>)
  set(SHOAL_UNOPTIMISED -O0)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict)  # It fires falsely inside std::string.
endif()
if(MINGW)
  # GCC aligns the stack to 16 bytes there, but stores wider vectors on it as if it had aligned those.
  add_compile_options(-Wa,-muse-unaligned-vector-move,-mbig-obj -Wno-attributes)
  add_compile_options(--param=min-pagesize=0)  # Else it warns of the addresses of a thread's own block.
endif()

# It is for wheels, jars and NuGet packages. The program then has the library's code inside it, since
# two copies of the C++ library cannot share a stream.
option(SHOAL_STANDALONE "Make a program and a library that each need no C++ run-time library" OFF)
if(SHOAL_STANDALONE AND MSVC)
  set(CMAKE_MSVC_RUNTIME_LIBRARY MultiThreaded)
elseif(SHOAL_STANDALONE AND MINGW)
  add_link_options(-static)
elseif(SHOAL_STANDALONE AND LINUX)
  add_link_options(-static-libstdc++ -static-libgcc)
endif()

if(APPLE)
  set(SHOAL_ORIGIN @loader_path)
  set(SHOAL_SYSTEM_FOLDERS posix macos not_linux)
  # ucontext has no successor there, and this is the only way to its declarations.
  set_source_files_properties(src/base/posix/native_fiber.cpp PROPERTIES SKIP_PRECOMPILE_HEADERS ON
                              COMPILE_OPTIONS "-D_XOPEN_SOURCE=700;-D_DARWIN_C_SOURCE;-Wno-deprecated-declarations")
elseif(WIN32)
  set(SHOAL_SYSTEM_FOLDERS windows not_linux)
else()
  set(SHOAL_ORIGIN $ORIGIN)
  set(SHOAL_SYSTEM_FOLDERS posix linux)
endif()

# Takes out of a list of sources those in the folders of other systems.
function(shoal_keep_own_system list)
  set(others posix linux macos windows not_linux)
  list(REMOVE_ITEM others ${SHOAL_SYSTEM_FOLDERS})
  list(JOIN others "|" others)
  list(FILTER ${list} EXCLUDE REGEX "/(${others})/[^/]*$")
  set(${list} ${${list}} PARENT_SCOPE)
endfunction()

# Has a shared library export the C functions that `header` declares and `pattern` matches. On Linux
# it exports what the version script `map` lets through, and stays loaded after a dlclose(), since
# its threads outlive a call.
function(shoal_export target header pattern map)
  if(WIN32)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header})
    file(READ ${header} text)
    string(REGEX MATCHALL "\n[a-z][A-Za-z0-9_ ]*\\*? (${pattern})\\(" names "${text}")
    list(TRANSFORM names REPLACE ".* ([A-Za-z0-9_]+)\\($" "\\1")
    list(JOIN names "\n" names)
    file(CONFIGURE OUTPUT ${target}.def CONTENT "EXPORTS\n${names}\n")
    target_sources(${target} PRIVATE ${PROJECT_BINARY_DIR}/${target}.def)
  elseif(LINUX)
    target_link_options(${target} PRIVATE LINKER:-z,nodelete,--version-script=${map})
    set_property(TARGET ${target} PROPERTY LINK_DEPENDS ${map})
  endif()
endfunction()
