set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/molt)

molt_module(greeter greeter.c)
install(TARGETS greeter DESTINATION lib/molt)

pkg_check_modules(evhttp REQUIRED IMPORTED_TARGET libevent)
molt_module(http http.c)
target_link_libraries(http PRIVATE PkgConfig::evhttp)
install(TARGETS http DESTINATION lib/molt)

add_subdirectory(dashboard)
add_subdirectory(fleet)

molt_module(guest guest.c)
add_executable(example-host host.c)
target_link_libraries(example-host PRIVATE libmolt)
