# find_package(molt) gives molt::module, for modules, and molt::client, which is libmolt.

if(NOT TARGET molt::module)
  get_filename_component(_molt_prefix "${CMAKE_CURRENT_LIST_DIR}/../../.." ABSOLUTE)

  add_library(molt::module INTERFACE IMPORTED)
  set_target_properties(molt::module PROPERTIES
                        INTERFACE_INCLUDE_DIRECTORIES "${_molt_prefix}/include")

  add_library(molt::client SHARED IMPORTED)
  set_target_properties(molt::client PROPERTIES
                        IMPORTED_LOCATION "${_molt_prefix}/lib/libmolt.so.0"
                        IMPORTED_SONAME libmolt.so.0
                        INTERFACE_LINK_LIBRARIES molt::module)
  unset(_molt_prefix)
endif()
