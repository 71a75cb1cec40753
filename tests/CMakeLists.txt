# Each directory of unit/, system/ and extra/ is one Criterion program, such as tests/unit/core for
# the target unit-core. A suite.cmake in the directory can add to it; ${suite} names the target.

# A plain build makes only molt; the target `suites` makes every test.
set_property(DIRECTORY PROPERTY EXCLUDE_FROM_ALL TRUE)

# CPack has a target called "package", as a suite does.
if(MOLT_PACKAGE)
  return()
endif()
pkg_check_modules(criterion IMPORTED_TARGET criterion)
if(NOT criterion_FOUND)
  message(STATUS "Without Criterion there are no tests")
  return()
endif()
enable_language(CXX)

add_subdirectory(fixtures)

molt_part(support tests/support ipc PkgConfig::criterion PkgConfig::jansson Threads::Threads)
target_compile_definitions(support PUBLIC SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}"
                                          BUILD_DIRECTORY="${PROJECT_BINARY_DIR}")

add_subdirectory(bench)
add_subdirectory(fuzz)

add_custom_target(suites)

function(molt_suite kind name)
  set(suite ${kind}-${name})
  set(directory ${CMAKE_CURRENT_SOURCE_DIR}/${kind}/${name})
  file(GLOB sources CONFIGURE_DEPENDS ${directory}/*.c)
  add_executable(${suite} ${sources})
  set_target_properties(${suite} PROPERTIES OUTPUT_NAME ${name}
                        RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR}/${kind})
  # Criterion's macros expand to so much code that optimising it would dominate the build.
  target_compile_options(${suite} PRIVATE -O0 -U_FORTIFY_SOURCE)
  # Nothing refers to the sections in which Criterion finds its tests.
  target_link_options(${suite} PRIVATE LINKER:--no-gc-sections)
  if(NOT kind STREQUAL "unit")
    add_dependencies(${suite} molt molt-keeper molt-supervisor molt-runner molt-exec fixtures)
  elseif(TARGET ${name})
    # The part of that name. Parts are archives, so a suite can define what its part only calls.
    target_link_libraries(${suite} PRIVATE ${name})
  endif()
  file(GLOB fragment CONFIGURE_DEPENDS ${directory}/suite.cmake)
  if(fragment)
    include(${fragment})
  endif()
  target_link_libraries(${suite} PRIVATE support)
  add_dependencies(suites ${suite})
endfunction()

foreach(kind unit system extra)
  file(GLOB names CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/${kind} ${kind}/*/*.c)
  list(TRANSFORM names REPLACE "/.*" "")
  list(REMOVE_DUPLICATES names)
  foreach(name IN LISTS names)
    molt_suite(${kind} ${name})
  endforeach()
endforeach()
