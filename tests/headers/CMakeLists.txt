# Every header in one unit. Two types of one name are undefined behaviour that no linker reports; here they do not compile.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR}/sim ${PROJECT_SOURCE_DIR}/sim/*.hpp)
list(TRANSFORM headers REPLACE "(.+)" "#include \"\\1\"\n")
list(JOIN headers "" includes)
file(CONFIGURE OUTPUT every_header.cpp CONTENT "@includes@" @ONLY)
add_library(every_header OBJECT ${CMAKE_CURRENT_BINARY_DIR}/every_header.cpp)
target_compile_options(every_header PRIVATE -O0)
target_link_libraries(every_header PRIVATE ttlsim_cli deps::boost)
