# The program's completion scripts, which it also holds as strings, and its manual page.

foreach(shell Bash Zsh Fish)
  string(TOLOWER ${shell} name)
  shoal_embed_file(${name}_script.h shoal::cli k${shell}Script ${PROJECT_SOURCE_DIR}/cli/shells/shoal.${name})
endforeach()

set(SHOAL_SHARE ${CMAKE_INSTALL_DATADIR})
install(FILES cli/shells/shoal.bash DESTINATION ${SHOAL_SHARE}/bash-completion/completions RENAME shoal)
install(FILES cli/shells/shoal.zsh DESTINATION ${SHOAL_SHARE}/zsh/site-functions RENAME _shoal)
install(FILES cli/shells/shoal.fish DESTINATION ${SHOAL_SHARE}/fish/vendor_completions.d)

# The program writes the page, so it must be able to run where it is built.
if(UNIX AND NOT CMAKE_CROSSCOMPILING AND NOT CMAKE_BUILD_WITH_INSTALL_RPATH AND NOT SHOAL_SANITIZE)
  set(SHOAL_MANUAL ${PROJECT_BINARY_DIR}/shoal.1)
  add_custom_command(TARGET shoal_cli POST_BUILD COMMAND shoal_cli manual > ${SHOAL_MANUAL}
                     BYPRODUCTS ${SHOAL_MANUAL} VERBATIM)
  install(FILES ${SHOAL_MANUAL} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
endif()
