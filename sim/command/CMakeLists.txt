ttlsim_layer(command USES core)
target_compile_options(ttlsim_command PRIVATE ${TTLSIM_HOT_OPTIONS})
