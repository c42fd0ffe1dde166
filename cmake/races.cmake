# The tests of the code in which threads meet, with only the sources that they need. Under
# ThreadSanitizer that builds in a fraction of the time that everything takes.

file(GLOB SHOAL_RACE_SOURCES CONFIGURE_DEPENDS src/base/*.cpp src/nn/*.cpp src/optim/*.cpp
     src/nn/ops/*.cpp src/nn/layers/*.cpp src/backend/*.cpp src/backend/cpu/*.cpp src/train/*fit.cpp
     src/train/dist/*.cpp)
add_executable(shoal_races ${SHOAL_RACE_SOURCES} src/train/best_candidate.cpp src/train/early_stopping.cpp
               src/train/checkpoint.cpp src/train/train_config.cpp src/io/journal.cpp
               src/train/dist/mpi_transport.cpp
               src/data/table/table_rows.cpp tests/support/problem.cpp tests/support/reference.cpp
               tests/support/reference_layers.cpp tests/support/reference_cells.cpp
               tests/support/landscapes.cpp tests/support/files.cpp tests/base/thread_pool_test.cpp
               tests/base/fiber_pool_test.cpp
               tests/optim/swarm_test.cpp tests/train/async_test.cpp
               tests/train/checkpoint_test.cpp tests/train/dist/coordinator_test.cpp)
find_package(GTest CONFIG REQUIRED)
find_package(rapidcheck CONFIG REQUIRED)
target_include_directories(shoal_races PRIVATE tests)
target_compile_definitions(shoal_races PRIVATE HWY_COMPILE_ONLY_STATIC
                           SHOAL_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
target_link_libraries(shoal_races PRIVATE shoal_dependencies GTest::gmock_main rapidcheck)
target_precompile_headers(shoal_races PRIVATE ${SHOAL_COMMON_HEADERS})
shoal_unite_folders(shoal_races)
add_test(NAME Races COMMAND shoal_races)
