# Many runs that answer one question: sweep, solve and advise.
ttlsim_layer(study USES run)
target_link_libraries(ttlsim_study PRIVATE Threads::Threads)
