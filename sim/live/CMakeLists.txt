ttlsim_layer(live USES import run)

find_package(OpenSSL REQUIRED)
pkg_check_modules(HIREDIS REQUIRED IMPORTED_TARGET GLOBAL hiredis)
target_link_libraries(ttlsim_live PUBLIC PkgConfig::HIREDIS OpenSSL::SSL)
