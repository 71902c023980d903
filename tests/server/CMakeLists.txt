ttlsim_tests(server test_fixtures)
