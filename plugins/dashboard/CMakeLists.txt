file(GLOB sources CONFIGURE_DEPENDS *.c)
file(GLOB page CONFIGURE_DEPENDS page/*)
add_custom_command(OUTPUT page.c DEPENDS embed.cmake ${page} VERBATIM
                   COMMAND ${CMAKE_COMMAND} "-DFILES=${page}" -DOUTPUT=page.c
                           -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake)

pkg_check_modules(evthread REQUIRED IMPORTED_TARGET libevent libevent_pthreads)
molt_module(dashboard ${sources} ${CMAKE_CURRENT_BINARY_DIR}/page.c)
target_link_libraries(dashboard PRIVATE base PkgConfig::evthread Threads::Threads resolv)
install(TARGETS dashboard DESTINATION lib/molt)
