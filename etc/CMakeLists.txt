# The units name molt by its path, and `cmake --install --prefix` may choose that after the build.
# So they are written during the installation.
function(molt_unit template manager)
  install(CODE "
    set(molt [[${CMAKE_INSTALL_BINDIR}/molt]])
    cmake_path(ABSOLUTE_PATH CMAKE_INSTALL_PREFIX OUTPUT_VARIABLE prefix)
    cmake_path(ABSOLUTE_PATH molt BASE_DIRECTORY \"\${prefix}\" NORMALIZE)
    string(REPLACE % %% molt \"\${molt}\")
    set(unit \"\${prefix}/lib/systemd/${manager}/molt.service\")
    message(STATUS \"Installing: \$ENV{DESTDIR}\${unit}\")
    configure_file([[${CMAKE_CURRENT_SOURCE_DIR}/${template}]] \"\$ENV{DESTDIR}\${unit}\"
                   @ONLY NO_SOURCE_PERMISSIONS)
    list(APPEND CMAKE_INSTALL_MANIFEST_FILES \"\${unit}\")")
endfunction()

molt_unit(molt.service.in system)
molt_unit(molt-user.service.in user)

# A sample: an installation never replaces anyone's /etc/molt/molt.conf.
install(FILES molt.conf DESTINATION ${CMAKE_INSTALL_DATADIR}/molt)

install(FILES completions/molt.bash RENAME molt
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
install(FILES completions/_molt DESTINATION ${CMAKE_INSTALL_DATADIR}/zsh/${zsh_completions})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/docs/ DESTINATION ${CMAKE_INSTALL_DOCDIR})
add_subdirectory(man)
