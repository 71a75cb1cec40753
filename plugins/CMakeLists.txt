set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/molt)

molt_module(greeter greeter.c)
install(TARGETS greeter DESTINATION lib/molt)
