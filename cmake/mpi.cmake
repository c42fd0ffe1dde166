# The MPI plug-in, if there is an MPI to build it with. -DMPI_C_COMPILER=mpicc chooses among several.

option(SHOAL_MPI "Build the MPI plug-in, on Linux" ON)
if(SHOAL_MPI AND LINUX)
  find_package(MPI COMPONENTS C QUIET)
endif()
if(NOT MPI_C_FOUND)
  message(STATUS "No MPI was found, so this build will not run under mpirun or srun")
  return()
endif()

add_library(shoal_mpi MODULE src/train/dist/plugin.c)
target_include_directories(shoal_mpi PRIVATE src)
target_link_libraries(shoal_mpi PRIVATE MPI::MPI_C)
set_target_properties(shoal_mpi PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
add_dependencies(shoal_cli shoal_mpi)
install(TARGETS shoal_mpi LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
