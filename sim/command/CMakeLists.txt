ttlsim_layer(command USES io)
target_compile_options(ttlsim_command PRIVATE ${TTLSIM_HOT_OPTIONS})
