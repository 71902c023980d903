ttlsim_tests(study ttlsim_report test_fixtures)
add_dependencies(study_tests ttlsim)

add_test(NAME saved_studies
  COMMAND ${CMAKE_COMMAND} -DTTLSIM=$<TARGET_FILE:ttlsim> -DFOLDER=${CMAKE_CURRENT_BINARY_DIR}/fresh
          -DSAVED=${PROJECT_SOURCE_DIR} -P ${PROJECT_SOURCE_DIR}/cmake/run_studies.cmake)
