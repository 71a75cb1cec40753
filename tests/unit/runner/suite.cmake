add_dependencies(${suite} molt-runner module-general module-needy module-plusplus module-puppet
                 module-wreck)
target_link_libraries(${suite} PRIVATE molt-module)
