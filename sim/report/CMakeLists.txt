# Results as files, text and charts.
ttlsim_layer(report USES study)
add_subdirectory(chart)
