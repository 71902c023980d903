ttlsim_tests(workload test_fixtures)
