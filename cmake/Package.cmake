# The Debian package, which `./dev package` builds. Other installations stay inside their prefix.
option(MOLT_PACKAGE "Install as the Debian package does, for CPack" OFF)
if(NOT MOLT_PACKAGE)
  set(zsh_completions site-functions)
  return()
endif()
set(zsh_completions vendor-completions)

function(install_compressed file destination)
  cmake_path(GET file FILENAME name)
  set(packed ${PROJECT_BINARY_DIR}/debian/${name}.gz)
  install(CODE "execute_process(COMMAND gzip -9nc [[${file}]] OUTPUT_FILE [[${packed}]]
                                COMMAND_ERROR_IS_FATAL ANY)")
  install(FILES ${packed} DESTINATION ${destination})
endfunction()

set(CPACK_PACKAGE_CONTACT "molt maintainers <maintainers@molt.example>" CACHE STRING
    "The package's maintainer")
set(debian ${PROJECT_SOURCE_DIR}/etc/debian)
string(TIMESTAMP now "%a, %d %b %Y %H:%M:%S +0000" UTC)
configure_file(${debian}/changelog.in debian/changelog @ONLY)
install_compressed(${PROJECT_BINARY_DIR}/debian/changelog ${CMAKE_INSTALL_DOCDIR})
install(FILES ${debian}/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR})
foreach(library libevent libxxhash)
  install(FILES /usr/share/doc/${library}-dev/copyright DESTINATION ${CMAKE_INSTALL_DOCDIR}
          RENAME copyright.${library} OPTIONAL)
endforeach()
install(FILES etc/molt.conf DESTINATION /etc/molt)
install(DIRECTORY DESTINATION /etc/molt/conf.d)

set(CPACK_GENERATOR DEB)
set(CPACK_VERBATIM_VARIABLES ON)
# The units name molt by the prefix, so that must be the real one while they are staged.
set(CPACK_SET_DESTDIR ON)
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "process supervisor for which copying files is the deploy")
set(CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "molt keeps programs and shared libraries running. When their files change, it
copies them aside, starts the new version, moves traffic over once that works,
and keeps or restores the old version if it does not.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_COMPRESSION_TYPE xz)
set(CPACK_DEBIAN_PACKAGE_SECTION admin)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)
foreach(name conffiles triggers postinst prerm postrm)
  list(APPEND CPACK_DEBIAN_PACKAGE_CONTROL_EXTRA ${debian}/${name})
endforeach()
include(CPack)
