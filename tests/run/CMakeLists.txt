ttlsim_tests(run test_fixtures)
