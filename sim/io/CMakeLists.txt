# Reads plain and compressed files, and writes a file whole.
ttlsim_layer(io USES core)
target_link_libraries(ttlsim_io PRIVATE deps::zlib deps::xz deps::zstd)
target_compile_definitions(ttlsim_io PRIVATE ZLIB_CONST)
target_compile_options(ttlsim_io PRIVATE ${TTLSIM_HOT_OPTIONS})
