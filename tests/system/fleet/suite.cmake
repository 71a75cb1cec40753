if(TARGET fleet-module)
  add_dependencies(${suite} fleet-module molt-fleet-keygen)
endif()
