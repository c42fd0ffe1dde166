# Lets a build under AddressSanitizer link the tests that a plain build has compiled, which halves
# its time. They come last on the linker's line, so an inline function that the library also has is
# taken from the library, with its checks.

file(GENERATE OUTPUT objects-$<CONFIG>.txt CONTENT "$<TARGET_OBJECTS:shoal_tests>")
if(NOT SHOAL_BORROW_TESTS)
  return()
endif()

set(objects ${SHOAL_BORROW_TESTS}/tests/objects-Release.txt)
if(NOT EXISTS ${objects})
  message(FATAL_ERROR "${SHOAL_BORROW_TESTS} has no tests. Build the preset `test` first, as "
                      "`make asan` does, or compile them here with -DSHOAL_BORROW_TESTS=")
endif()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${objects})
file(READ ${objects} SHOAL_BORROWED_OBJECTS)
list(FILTER SHOAL_BORROWED_OBJECTS INCLUDE REGEX "\\.o$")  # Not the precompiled header.

# It is all or none: gcc and clang return some of gmock's matchers in different ways, so tests from
# both cannot share a program. That still needs a source of its own.
set(SHOAL_TEST_SOURCES ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
file(CONFIGURE OUTPUT ${SHOAL_TEST_SOURCES} CONTENT "")
