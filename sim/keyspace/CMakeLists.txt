find_package(tsl-robin-map REQUIRED)

ttlsim_layer(keyspace USES command memory)
target_link_libraries(ttlsim_keyspace PUBLIC tsl::robin_map)
target_compile_options(ttlsim_keyspace PRIVATE ${TTLSIM_HOT_OPTIONS})
