include(CMakePackageConfigHelpers)

file(GLOB sources CONFIGURE_DEPENDS *.c)
add_library(libmolt SHARED ${sources})
set_target_properties(libmolt PROPERTIES OUTPUT_NAME molt C_VISIBILITY_PRESET hidden
                      VERSION ${PROJECT_VERSION} SOVERSION 0
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
target_include_directories(libmolt PUBLIC include)
target_link_libraries(libmolt PUBLIC molt-module PRIVATE ipc)
add_dependencies(libmolt molt molt-host)
install(TARGETS libmolt DESTINATION lib)

set(package ${PROJECT_BINARY_DIR}/lib/cmake/molt)
configure_file(include/molt/client.h ${PROJECT_BINARY_DIR}/include/molt/client.h COPYONLY)
configure_file(libmolt.pc.in ${PROJECT_BINARY_DIR}/lib/pkgconfig/libmolt.pc @ONLY)
configure_file(molt-config.cmake ${package}/molt-config.cmake COPYONLY)
write_basic_package_version_file(${package}/molt-config-version.cmake
                                 COMPATIBILITY SameMajorVersion)
install(FILES include/molt/client.h DESTINATION include/molt)
install(FILES ${PROJECT_BINARY_DIR}/lib/pkgconfig/libmolt.pc DESTINATION lib/pkgconfig)
install(DIRECTORY ${package} DESTINATION lib/cmake)
