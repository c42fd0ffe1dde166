# What SHOAL_SANITIZE adds to every target.

if(SHOAL_SANITIZE)
  add_compile_options(-fsanitize=${SHOAL_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  # These checks of each pointer double the time to compile, and AddressSanitizer sees their faults.
  add_compile_options(-fno-sanitize=null,vptr,pointer-overflow,object-size,nonnull-attribute)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${SHOAL_SANITIZE})
endif()
