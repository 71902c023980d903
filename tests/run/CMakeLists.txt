ttlsim_tests(run test_fixtures ttlsim_report)
