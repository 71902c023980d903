# Style sheets and scripts are compiled in, so that a chart or a report is one file.
foreach(asset chart.css report.css report.js timeline.js)
  file(READ ${asset} ${asset})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${asset})
endforeach()
configure_file(assets.cpp.in assets.cpp @ONLY)
target_sources(ttlsim_report PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/assets.cpp)
