# All that talks to a real server.
ttlsim_layer(live USES import run)
target_link_libraries(ttlsim_live PUBLIC deps::hiredis deps::openssl)
