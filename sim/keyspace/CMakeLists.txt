# The keys in scan order, their bytes in each version, the tables over them, and the count of dead ones. No policy.
ttlsim_layer(keyspace USES command memory)
target_link_libraries(ttlsim_keyspace PUBLIC deps::robin-map)
target_compile_options(ttlsim_keyspace PRIVATE ${TTLSIM_HOT_OPTIONS})
