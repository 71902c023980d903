# The program: one file for each subcommand.
ttlsim_layer(cli USES report study shell import live)
target_link_libraries(ttlsim_cli PRIVATE deps::boost)

# Each NAME_command.cpp defines NAME_command(), and that is all it takes to add a subcommand.
file(GLOB commands CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *_command.cpp)
list(TRANSFORM commands REPLACE "^(.*)\\.cpp$" "TTLSIM_SUBCOMMAND(\\1)\n")
list(JOIN commands "" rows)
file(CONFIGURE OUTPUT generated/subcommands.inc CONTENT "@rows@" @ONLY)
target_include_directories(ttlsim_cli PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)

add_executable(ttlsim main.cpp)
target_link_libraries(ttlsim PRIVATE ttlsim_cli)
set_target_properties(ttlsim PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The binary writes its own man page and completion, from the descriptions that its parser uses.
add_custom_command(TARGET ttlsim POST_BUILD
  COMMAND ttlsim --man > ttlsim.1
  COMMAND ttlsim --bash > ttlsim.bash
  WORKING_DIRECTORY ${PROJECT_BINARY_DIR})
