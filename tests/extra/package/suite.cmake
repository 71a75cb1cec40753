# Two whole builds take longer than a test may, so they are made beforehand.
add_custom_target(packages USES_TERMINAL VERBATIM
  COMMAND ${CMAKE_COMMAND} -E env MOLT_BUILD=${PROJECT_BINARY_DIR} ${PROJECT_SOURCE_DIR}/dev package
  COMMAND ${directory}/install-from-git.sh file://${PROJECT_SOURCE_DIR}
          "${CMAKE_CURRENT_BINARY_DIR}/any prefix")
add_dependencies(${suite} packages)
