# Joins the files of src/api/report/page into one page, which page.cpp includes as a string.

function(shoal_embed_page)
  set(folder ${PROJECT_SOURCE_DIR}/src/api/report/page)
  set(scripts dom.js numbers.js charts.js plots.js curves.js overview.js influence.js histogram.js
              confusion.js table.js page.js)
  foreach(name page.html page.css ${scripts})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${folder}/${name})
  endforeach()

  set(script "")
  foreach(name ${scripts})
    file(READ ${folder}/${name} text)
    string(APPEND script "${text}\n")
  endforeach()
  file(READ ${folder}/page.css style)
  file(READ ${folder}/page.html page)
  string(REPLACE "{{style}}" "${style}" page "${page}")
  string(REPLACE "{{script}}" "${script}" page "${page}")

  set(joined ${PROJECT_BINARY_DIR}/generated/page.html)
  file(CONFIGURE OUTPUT ${joined} @ONLY CONTENT "@page@")
  shoal_embed_file(page_template.h shoal kPageTemplate ${joined})
endfunction()

shoal_embed_page()
