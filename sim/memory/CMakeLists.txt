# The server's memory: size classes, and the accounts that make up used_memory. It knows no key and no policy.
ttlsim_layer(memory USES core)
target_compile_options(ttlsim_memory PRIVATE ${TTLSIM_HOT_OPTIONS})
