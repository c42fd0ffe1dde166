# The tests that are written in Python, as one for each folder. They load the library into another
# program, which a sanitizer does not allow.

if(SHOAL_SANITIZE OR CMAKE_CROSSCOMPILING)
  return()
endif()

set(environment ${PROJECT_BINARY_DIR}/python)
add_test(NAME Python.Environment COMMAND ${PROJECT_SOURCE_DIR}/scripts/python-env ${environment})
set_tests_properties(Python.Environment PROPERTIES FIXTURES_SETUP python)

# Compiled modules are kept in the build. Without them, each interpreter takes seconds to start.
set(bytecode "PYTHONDONTWRITEBYTECODE=;PYTHONPYCACHEPREFIX=${CMAKE_CURRENT_BINARY_DIR}/cache/python")

file(GLOB folders CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} */test_*.py)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  set(python ${environment}/bin/python)
  if(folder STREQUAL torch)
    set(python /usr/bin/python3)  # The distribution's PyTorch needs no gigabytes of CUDA.
  endif()
  add_test(NAME Python.${folder} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR}
           COMMAND ${python} -m pytest -q -rs -p no:cacheprovider tests/${folder})
  set_tests_properties(Python.${folder} PROPERTIES FIXTURES_REQUIRED python COST 60 ENVIRONMENT
    "${bytecode};SHOAL_BUILD=${PROJECT_BINARY_DIR};SHOAL_LIBRARY=$<TARGET_FILE:shoal>;PYTHONPATH=${PROJECT_SOURCE_DIR}/bindings/python")
endforeach()
# pytest's status when it finds no test, which is so where the distribution has no PyTorch.
set_tests_properties(Python.torch PROPERTIES SKIP_RETURN_CODE 5)
