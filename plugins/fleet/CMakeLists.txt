pkg_check_modules(fleet_needs QUIET IMPORTED_TARGET libarchive libcurl libsodium)
if(NOT fleet_needs_FOUND)
  message(STATUS "Without libarchive, libcurl and libsodium there is no fleet")
  return()
endif()

molt_part(fleet plugins/fleet/release fs PkgConfig::jansson PkgConfig::fleet_needs)
molt_program(molt-fleet-keygen libexec/molt plugins/fleet/keygen fleet)

file(GLOB sources CONFIGURE_DEPENDS *.c net/*.c)
molt_module(fleet-module ${sources})
set_target_properties(fleet-module PROPERTIES OUTPUT_NAME fleet)
target_link_libraries(fleet-module PRIVATE fleet Threads::Threads)
install(TARGETS fleet-module DESTINATION lib/molt)
