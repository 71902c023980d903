set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_CXX_FLAGS_RELEASE "-O1 -DNDEBUG")

# Most of a compiler's time would go to the same library templates, again for each source. So a target is compiled as
# one unit, and names that are local to a file must differ within its folder.
set(CMAKE_UNITY_BUILD ON CACHE BOOL "Compile each target's sources together")
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)

# A layer need not wait for those below it to be compiled.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)

add_compile_options(-Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wsign-conversion -Wold-style-cast
                    -Wnon-virtual-dtor -Wno-missing-field-initializers)
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  # g++ 12 sees overlaps and overreads that are not there, inside std::string and boost::small_vector.
  add_compile_options(-Wno-restrict -Wno-stringop-overread)
endif()
if(TTLSIM_STRICT)
  add_compile_options(-Werror)
endif()

# Before its release 20, libc++ has std::jthread only on request.
if(CMAKE_CXX_COMPILER_ID MATCHES Clang AND CMAKE_CXX_COMPILER_VERSION VERSION_GREATER_EQUAL 15)
  add_compile_options(-fexperimental-library)
  add_link_options(-fexperimental-library)
endif()

# Compilers fuse multiply-adds in different places, which would change result bytes.
add_compile_options(-ffp-contract=off)

# The keyspace counts bits in its inner loops, and the checksum of an RDB file multiplies without carries.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  add_compile_options(-mpopcnt -mpclmul)
endif()

if(TTLSIM_SANITIZE)
  add_compile_options(-fsanitize=${TTLSIM_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_link_options(-fsanitize=${TTLSIM_SANITIZE})
endif()

# g++ would pack the words of a small struct into one vector register by way of the stack, which stalls inner loops.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-fno-tree-slp-vectorize>)

# For the layers that every simulated command passes through. Elsewhere more than -O1 would only slow the build, and the
# build type Quick optimises nothing else.
set(TTLSIM_HOT_OPTIONS $<$<CONFIG:Release>:-O3> $<$<CONFIG:Quick>:-O2>)
