ttlsim_tests(core ttlsim_core)
