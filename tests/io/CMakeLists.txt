ttlsim_tests(io ttlsim_io)
