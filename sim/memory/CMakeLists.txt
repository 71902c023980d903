# The server's memory: size classes, the accounts of used_memory, and the heap behind RSS. It knows no key and no policy.
ttlsim_layer(memory USES core)
target_link_libraries(ttlsim_memory PUBLIC deps::robin-map)
target_compile_options(ttlsim_memory PRIVATE ${TTLSIM_HOT_OPTIONS})
