# All that a client and a server share: keys, the table of commands, requests and replies.
ttlsim_layer(command USES io)
target_compile_options(ttlsim_command PRIVATE ${TTLSIM_HOT_OPTIONS})
