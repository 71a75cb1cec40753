molt_part(fuzz tests/fuzz import snapshots traffic process state logs)

# Needs clang, with -fsanitize=fuzzer-no-link on every file: see tools/fuzz.sh.
add_executable(fuzzer libfuzzer/entry.c)
target_link_libraries(fuzzer PRIVATE fuzz)
target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
