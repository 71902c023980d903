# redis-cli on the virtual clock.
ttlsim_layer(shell USES io server)
