# A directory is a unit: every .c file in it belongs to its library or program.

function(molt_part name directory)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.c)
  add_library(${name} STATIC ${sources})
  set_target_properties(${name} PROPERTIES C_VISIBILITY_PRESET hidden OUTPUT_NAME molt-${name})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR})
  target_link_libraries(${name} PUBLIC ${ARGN})
endfunction()

# Programs find each other by relative path, so the build tree mirrors an installed prefix.
function(molt_program name destination directory)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${directory}/*.c)
  add_executable(${name} ${sources})
  set_target_properties(${name} PROPERTIES
                        RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/${destination})
  target_link_libraries(${name} PRIVATE ${ARGN})
  install(TARGETS ${name} DESTINATION ${destination})
endfunction()

function(molt_prefer_archive package library)
  find_library(${package}_ARCHIVE lib${library}.a HINTS ${${package}_LIBRARY_DIRS})
  if(${package}_ARCHIVE)
    set_target_properties(PkgConfig::${package} PROPERTIES
                          INTERFACE_LINK_LIBRARIES ${${package}_ARCHIVE})
  endif()
endfunction()
