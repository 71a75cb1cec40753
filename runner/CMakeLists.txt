add_library(molt-module INTERFACE)
target_include_directories(molt-module INTERFACE include)

# molt_module(NAME SOURCES...) builds NAME.so.
function(molt_module name)
  add_library(${name} MODULE ${ARGN})
  set_target_properties(${name} PROPERTIES PREFIX "" C_VISIBILITY_PRESET hidden
                                           CXX_VISIBILITY_PRESET hidden)
  target_link_libraries(${name} PRIVATE molt-module)
endfunction()

molt_program(molt-runner libexec/molt runner ipc molt-module Threads::Threads)
# The unwinder for crash reports is linked in, so that a module's own libgcc_s is the one it gets.
target_link_options(molt-runner PRIVATE -static-libgcc "LINKER:--export-dynamic-symbol=molt_*")

configure_file(molt.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/molt.pc @ONLY)
configure_file(include/molt/module.h ${PROJECT_BINARY_DIR}/include/molt/module.h COPYONLY)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/molt.pc DESTINATION lib/pkgconfig)
install(FILES include/molt/module.h DESTINATION include/molt)
