add_dependencies(${suite} man-pages)
