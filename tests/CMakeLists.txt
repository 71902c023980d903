file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_include_directories(test_support PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(test_support PUBLIC deps::catch2 deps::nlohmann-json ttlsim_core)
target_compile_options(test_support PRIVATE -O0)
target_compile_definitions(test_support PUBLIC
  TTLSIM_BINARY="${PROJECT_BINARY_DIR}/ttlsim"
  TTLSIM_SOURCE_DIR="${PROJECT_SOURCE_DIR}")

# ttlsim_tests(NAME library...) makes one Catch2 program, NAME_tests, from the sources in the calling folder.
function(ttlsim_tests name)
  file(GLOB sources CONFIGURE_DEPENDS *.cpp)
  add_executable(${name}_tests ${sources})
  target_link_libraries(${name}_tests PRIVATE test_support ${ARGN})
  # Tests spend longer in the optimiser than they would ever save.
  target_compile_options(${name}_tests PRIVATE -O0)
  add_test(NAME ${name} COMMAND ${name}_tests)
endfunction()

file(GLOB folders CONFIGURE_DEPENDS */CMakeLists.txt)
foreach(folder IN LISTS folders)
  cmake_path(GET folder PARENT_PATH folder)
  add_subdirectory(${folder})
endforeach()
