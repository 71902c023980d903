ttlsim_tests(command ttlsim_command)
