add_dependencies(${suite} module-general module-helper module-needy)
