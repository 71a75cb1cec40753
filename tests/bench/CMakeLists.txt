# The benchmark is a Criterion program, with a test for each row, so that it shares the harness.

pkg_check_modules(systemd QUIET IMPORTED_TARGET libsystemd)
pkg_check_modules(crypto QUIET IMPORTED_TARGET libcrypto)
if(NOT systemd_FOUND OR NOT crypto_FOUND OR NOT TARGET fleet-module)
  return()
endif()

set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)
include_directories(${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/runner/include)

file(GLOB sources CONFIGURE_DEPENDS *.c rows/*.c)
add_executable(bench ${sources} ../extra/fleet/rig.c ../extra/fleet/servers.c)
add_dependencies(bench fleet-module molt-fleet-keygen)
target_link_libraries(bench PRIVATE support libmolt m)
target_link_options(bench PRIVATE LINKER:--no-gc-sections)
add_dependencies(bench molt molt-keeper molt-supervisor molt-runner program-contain program-general)

# What is supervised and measured lands among the fixtures, as bench-NAME.
function(bench_subject target source)
  target_sources(${target} PRIVATE subjects/${source} subjects/report.c)
  target_link_libraries(${target} PRIVATE behaviour ${ARGN})
  set_target_properties(${target} PROPERTIES PREFIX ""
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/tests/fixtures)
  add_dependencies(bench ${target})
endfunction()

foreach(name bus floor server service writer)
  add_executable(bench-${name})
  bench_subject(bench-${name} ${name}.c)
endforeach()
target_link_libraries(bench-bus PRIVATE PkgConfig::systemd)

add_library(bench-module MODULE)
bench_subject(bench-module module.c)
add_library(bench-crypto MODULE)
bench_subject(bench-crypto crypto.c PkgConfig::crypto)
