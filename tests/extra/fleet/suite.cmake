if(TARGET fleet-module)
  target_link_libraries(${suite} PRIVATE fleet)
  add_dependencies(${suite} fleet-module molt-fleet-keygen)
endif()
