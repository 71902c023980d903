ttlsim_tests(report ttlsim_report test_fixtures)
add_dependencies(report_tests ttlsim)
