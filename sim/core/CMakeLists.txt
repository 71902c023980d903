# Time, units, the scheduler and random streams.
ttlsim_layer(core)
target_link_libraries(ttlsim_core PUBLIC Boost::headers deps::fmt deps::simde PRIVATE deps::xxhash deps::fast-float)
set_source_files_properties(release.cpp PROPERTIES COMPILE_DEFINITIONS TTLSIM_RELEASE="${PROJECT_VERSION}")
target_compile_options(ttlsim_core PRIVATE ${TTLSIM_HOT_OPTIONS})
