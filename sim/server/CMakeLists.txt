# The event loop, cron, commands, expiry and eviction, with their settings and costs.
ttlsim_layer(server USES keyspace)
target_compile_options(ttlsim_server PRIVATE ${TTLSIM_HOT_OPTIONS})
