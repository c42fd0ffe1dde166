# The mixing net that the library ships, and the program that trains it.

set(SHOAL_SHIPPED_NET ${PROJECT_SOURCE_DIR}/src/model/members/mixing_net.f32)  # Little-endian floats.
shoal_embed_file(shipped_net.h shoal::shipped_net kBytes ${SHOAL_SHIPPED_NET})

add_executable(shoal_pretrain pretrain/main.cpp pretrain/synthetic_series.cpp)
target_link_libraries(shoal_pretrain PRIVATE shoal_objects)
shoal_unite_folders(shoal_pretrain)
if(NOT SHOAL_BUILD_TESTS OR NOT LINUX)
  set_target_properties(shoal_pretrain PROPERTIES EXCLUDE_FROM_ALL ON)
endif()
add_custom_target(mixing-net COMMAND shoal_pretrain 160 ${SHOAL_SHIPPED_NET} USES_TERMINAL)
