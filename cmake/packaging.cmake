# `cmake --install` and `cpack`, which makes a .deb and a tarball.
install(TARGETS ttlsim)
install(FILES ${PROJECT_BINARY_DIR}/ttlsim.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${PROJECT_BINARY_DIR}/ttlsim.bash DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions
        RENAME ttlsim)
# The manual keeps the layout of the repository, so that its links hold.
foreach(folder docs plots results scenarios)
  install(DIRECTORY ${folder} DESTINATION ${CMAKE_INSTALL_DOCDIR})
endforeach()
install(FILES README.md CHANGELOG.md DESTINATION ${CMAKE_INSTALL_DOCDIR})

set(CPACK_GENERATOR TGZ)
find_program(DPKG_SHLIBDEPS dpkg-shlibdeps)
if(DPKG_SHLIBDEPS)
  list(APPEND CPACK_GENERATOR DEB)
endif()
set(CPACK_PACKAGE_CONTACT "The ttlsim project")
set(CPACK_PACKAGE_DESCRIPTION
    "Predicts when the memory of expired keys comes back, which writes are refused,\nwhich live keys are evicted, and what would help.")
set(CPACK_PACKAGE_FILE_NAME ttlsim-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR})
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION database)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
include(CPack)
