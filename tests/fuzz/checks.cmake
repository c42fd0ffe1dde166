# The fuzzer, with a short seeded run of each target as a test and a long one for `make fuzz`. Both
# start from the fixtures named below and from seeds/TARGET, which also keeps each input that once
# found a fault.

if(NOT SHOAL_CAN_FUZZ)
  return()
endif()

set(SHOAL_FUZZ_SECONDS 60 CACHE STRING "How long `make fuzz` runs each target")

file(GLOB sources CONFIGURE_DEPENDS fuzz/*.cpp)
add_executable(shoal_fuzz ${sources} support/files.cpp)
target_include_directories(shoal_fuzz PRIVATE .)
target_compile_definitions(shoal_fuzz PRIVATE SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(shoal_fuzz PRIVATE shoal_objects)
target_link_options(shoal_fuzz PRIVATE -fsanitize=fuzzer)
shoal_unite_folders(shoal_fuzz)
add_custom_target(fuzz)

# Patterns of fixtures may follow.
function(add_fuzz_target name runs longest dictionary)
  list(TRANSFORM ARGN PREPEND fixtures/)
  file(GLOB seeds CONFIGURE_DEPENDS fuzz/seeds/${name}/* ${ARGN})
  list(JOIN seeds , seeds)
  set(corpus ${PROJECT_BINARY_DIR}/fuzz/${name})
  file(MAKE_DIRECTORY ${corpus})
  set(command ${CMAKE_COMMAND} -E env
      LSAN_OPTIONS=suppressions=${CMAKE_CURRENT_SOURCE_DIR}/backend/gpu/leaks.txt:print_suppressions=0
      $<TARGET_FILE:shoal_fuzz> --target=${name} -seed_inputs=${seeds} -max_len=${longest} -timeout=60
      -artifact_prefix=${corpus}- -print_funcs=0)
  if(dictionary)
    list(APPEND command -dict=${CMAKE_CURRENT_SOURCE_DIR}/fuzz/${dictionary}.dict)
  endif()
  # Hints from comparisons depend on addresses, so a run with them would not repeat.
  add_test(NAME Fuzz.${name} COMMAND ${command} -seed=1 -runs=${runs} -use_cmp=0)
  add_custom_target(fuzz_${name} COMMAND ${command} -max_total_time=${SHOAL_FUZZ_SECONDS} ${corpus}
                    DEPENDS shoal_fuzz USES_TERMINAL VERBATIM)
  add_dependencies(fuzz fuzz_${name})
endfunction()

add_fuzz_target(csv 1500 5000 text)
add_fuzz_target(cell 10000 64 text)
add_fuzz_target(train 400 1000 text)
add_fuzz_target(egb 3000 500 "")
add_fuzz_target(npy 5000 500 npy npy/*)
add_fuzz_target(eg 5000 2000 net)
add_fuzz_target(net 10000 200 net)
add_fuzz_target(model 1500 20000 "" format1/*.shoal format2/*.shoal)
add_fuzz_target(journal 2000 2000 "" checkpoint1/lm checkpoint1/sgd)
add_fuzz_target(audio 1500 9000 "" audio/exact* audio/lossy*)
