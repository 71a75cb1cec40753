add_dependencies(${suite} module-general module-helper module-needy)

target_link_libraries(${suite} PRIVATE watch snapshots)
