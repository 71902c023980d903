ttlsim_tests(memory ttlsim_memory)
