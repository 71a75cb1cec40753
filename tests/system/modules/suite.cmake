add_dependencies(${suite} greeter)
target_link_libraries(${suite} PRIVATE molt-module)
