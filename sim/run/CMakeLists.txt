# Scenario in, result out.
ttlsim_layer(run USES scenario)
target_compile_options(ttlsim_run PRIVATE ${TTLSIM_HOT_OPTIONS})
