add_dependencies(${suite} dashboard)
