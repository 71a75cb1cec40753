# Each page here is a frame around pages of docs/; see expand.awk.
find_program(LOWDOWN lowdown)
if(NOT LOWDOWN)
  message(STATUS "Without lowdown there are no man pages")
  return()
endif()

function(molt_man_page name section)
  set(frame ${CMAKE_CURRENT_SOURCE_DIR}/${name}.${section}.md)
  set(directory ${PROJECT_BINARY_DIR}/share/man/man${section})
  set(page ${directory}/${name}.${section})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${frame})
  file(STRINGS ${frame} included REGEX "^@include ")
  list(TRANSFORM included REPLACE "^@include " ${PROJECT_SOURCE_DIR}/)
  file(MAKE_DIRECTORY ${directory})
  string(TOUPPER ${name} title)
  string(TIMESTAMP today %Y-%m-%d UTC)
  add_custom_command(
    OUTPUT ${page} DEPENDS ${frame} expand.awk ${included} VERBATIM
    COMMAND awk -v root=${PROJECT_SOURCE_DIR} -f ${CMAKE_CURRENT_SOURCE_DIR}/expand.awk ${frame}
            > ${name}.md
    COMMAND ${LOWDOWN} -s -Tman --out-no-smarty --parse-no-super --parse-no-metadata
            --parse-no-autolink --nroff-no-skiphtml -M title=${title} -M section=${section}
            -M date=${today} "-Msource=molt ${PROJECT_VERSION}" -o ${page} ${name}.md)
  target_sources(man-pages PRIVATE ${page})
  if(MOLT_PACKAGE)
    install_compressed(${page} ${CMAKE_INSTALL_MANDIR}/man${section})
  else()
    install(FILES ${page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man${section})
  endif()
endfunction()

add_custom_target(man-pages ALL)
molt_man_page(molt 1)
molt_man_page(molt.conf 5)
molt_man_page(molt-module 3)
molt_man_page(libmolt 3)
