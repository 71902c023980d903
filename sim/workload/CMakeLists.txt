# Clients, key groups, TTL rules and trace replay. It knows no server, modelled or real.
ttlsim_layer(workload USES command io)
target_link_libraries(ttlsim_workload PRIVATE Threads::Threads)
target_compile_options(ttlsim_workload PRIVATE ${TTLSIM_HOT_OPTIONS})
