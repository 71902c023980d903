# The scenario as plain structs: reading, editing, dividing and writing it.
ttlsim_layer(scenario USES io server workload)
target_link_libraries(ttlsim_scenario PUBLIC deps::nlohmann-json)

# The bundled scenarios are compiled in, so that the binary needs no file beside it.
file(GLOB bundled CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/scenarios/*.json)
list(FILTER bundled EXCLUDE REGEX "\\.schema\\.json$")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${bundled})
list(TRANSFORM bundled REPLACE "^.*/(.*)\\.json$" "\\1")
list(SORT bundled)
set(rows "")
foreach(name IN LISTS bundled)
  file(READ ${PROJECT_SOURCE_DIR}/scenarios/${name}.json text)
  string(APPEND rows "{\"${name}\", R\"json(${text})json\"},\n")
endforeach()
file(CONFIGURE OUTPUT generated/bundled_scenarios.inc CONTENT "@rows@" @ONLY)
target_include_directories(ttlsim_scenario PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
