# What SHOAL_SANITIZE adds to every target.

# UBSan checks alignment only in this folder and those below it, where a file's bytes decide it.
function(shoal_check_alignment target root)
  if(SHOAL_SANITIZE MATCHES undefined)
    file(GLOB_RECURSE folders RELATIVE ${PROJECT_SOURCE_DIR} ${root}/*.cpp)
    list(TRANSFORM folders REPLACE "/[^/]*$" "")
    list(REMOVE_DUPLICATES folders)
    shoal_add_unit_option(${target} -fsanitize=alignment ${root} ${folders})
  endif()
endfunction()

if(NOT SHOAL_SANITIZE)
  return()
endif()

add_compile_options(-fsanitize=${SHOAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=${SHOAL_SANITIZE})

# Kernels that this machine cannot run would be compiled for nothing.
include(CheckCSourceRuns)
check_c_source_runs("int main(void) { return !__builtin_cpu_supports(\"avx512f\"); }" SHOAL_HAS_AVX512)
if(NOT SHOAL_HAS_AVX512)
  add_compile_definitions(HWY_BROKEN_TARGETS=HWY_AVX3)
endif()

# Highway's fallback depends on the compiler, and borrowed tests expect that of their own.
if(SHOAL_BORROW_TESTS AND EXISTS ${SHOAL_BORROW_TESTS}/CMakeCache.txt)
  load_cache(${SHOAL_BORROW_TESTS} READ_WITH_PREFIX plain_ CMAKE_CXX_COMPILER)
  execute_process(COMMAND ${plain_CMAKE_CXX_COMPILER} -xc++ -E -dM -include hwy/detect_targets.h /dev/null
                  OUTPUT_VARIABLE macros)
  if(macros MATCHES "HWY_BROKEN_EMU128 1")
    add_compile_definitions(HWY_BROKEN_EMU128=1)
  endif()
endif()

if(NOT CMAKE_CXX_COMPILER_ID STREQUAL Clang)
  return()
endif()

# For the time to build: the quick back end of -O0 for optimised files too, and the quick linker.
add_compile_options("SHELL:-mllvm -fast-isel")
set(SHOAL_QUICK_REGISTERS -mllvm -optimize-regalloc=false -mllvm -regalloc=fast)
add_link_options(-fuse-ld=lld)
add_compile_options(-gdwarf-aranges)  # Else each look-up of an address reads all the debug information.
# Each test is a process, and relocating the checks' tables would take half of its start.
string(APPEND CMAKE_EXE_LINKER_FLAGS " -no-pie")
if(NOT SHOAL_SANITIZE MATCHES address)
  return()
endif()

# For the same reason, very long functions get calls in place of inline checks. The kernels stay below
# that limit, since a call for each vector would double the time of the tests.
add_compile_options(-fno-sanitize=function,alignment -fsanitize-address-use-after-return=never
                    "SHELL:-mllvm -asan-instrumentation-with-call-threshold=600")

# The parsers report their branches to libFuzzer, so the fuzzer needs no objects of its own.
set(SHOAL_CAN_FUZZ ON)
add_compile_options(-fsanitize-coverage=inline-8bit-counters,pc-table,trace-cmp
                    -fsanitize-coverage-allowlist=${PROJECT_SOURCE_DIR}/tests/fuzz/watched.txt)
