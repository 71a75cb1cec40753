add_dependencies(${suite} http)
