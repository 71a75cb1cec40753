target_link_libraries(${suite} PRIVATE libmolt)
add_dependencies(${suite} example-host guest)
