set(released ${PROJECT_BINARY_DIR}/released)
add_custom_target(released-commits COMMAND ${directory}/build-commits.sh ${released} VERBATIM)

add_executable(pausing-supervisor ${directory}/programs/pausing_supervisor.c)
target_compile_definitions(pausing-supervisor PRIVATE SUPERVISOR="$<TARGET_FILE:molt-supervisor>")

add_dependencies(${suite} released-commits pausing-supervisor)
target_compile_definitions(${suite} PRIVATE RELEASED_DIRECTORY="${released}"
                           PAUSING_SUPERVISOR="$<TARGET_FILE:pausing-supervisor>")
