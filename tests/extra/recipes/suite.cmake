target_sources(${suite} PRIVATE system/package/examples.c)
