add_dependencies(${suite} dashboard)
target_sources(${suite} PRIVATE system/dashboard/visiting.c)
