ttlsim_layer(io USES core)

pkg_check_modules(ISAL REQUIRED IMPORTED_TARGET GLOBAL libisal)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
target_link_libraries(ttlsim_io PRIVATE PkgConfig::ISAL PkgConfig::ZSTD)
target_compile_options(ttlsim_io PRIVATE ${TTLSIM_HOT_OPTIONS})
