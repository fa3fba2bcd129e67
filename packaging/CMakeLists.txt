# Installs the libraries and what finds them, and describes the Debian package.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set_target_properties(sfumato_shared PROPERTIES EXPORT_NAME sfumato)
set_target_properties(sfumato_static PROPERTIES EXPORT_NAME static)
install(TARGETS sfumato_shared sfumato_static EXPORT sfumato
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(FILES ${PROJECT_SOURCE_DIR}/include/sfumato.h TYPE INCLUDE)
install(FILES ${PROJECT_SOURCE_DIR}/LICENSE RENAME copyright
        DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/sfumato)

set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/sfumato)
install(EXPORT sfumato NAMESPACE sfumato:: FILE sfumato-targets.cmake DESTINATION ${cmake_folder})
write_basic_package_version_file(sfumato-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES sfumato-config.cmake ${CMAKE_CURRENT_BINARY_DIR}/sfumato-config-version.cmake
        DESTINATION ${cmake_folder})

# Relative to the file itself, so that it holds under any prefix chosen at install time.
file(RELATIVE_PATH include_folder ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
configure_file(sfumato.pc.in sfumato.pc @ONLY)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sfumato.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)

if(NOT CMAKE_SOURCE_DIR STREQUAL PROJECT_SOURCE_DIR)
  return() # CPack belongs to the project that includes this one
endif()
set(CPACK_GENERATOR DEB)
set(CPACK_STRIP_FILES ON)
set(CPACK_PACKAGE_CONTACT "The sfumato project" CACHE STRING "The Debian package's maintainer")
set(CPACK_PACKAGE_DESCRIPTION
    "Blurs, convolution, median, morphology, bokeh, depth of field and Kuwahara: the command line,
the shared and static libraries, and the C header.")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION graphics)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "ocl-icd-libopencl1")
if(TARGET sfumato_io)
  get_target_property(opened_libraries sfumato_io OPENED_LIBRARIES)
  configure_file(opened-libraries.cmake.in opened-libraries.cmake @ONLY)
  set(CPACK_PROJECT_CONFIG_FILE ${CMAKE_CURRENT_BINARY_DIR}/opened-libraries.cmake)
  # Where libheif has its codecs built in, apt passes over these.
  set(CPACK_DEBIAN_PACKAGE_RECOMMENDS
      "libheif-plugin-libde265, libheif-plugin-x265, libheif-plugin-dav1d, libheif-plugin-aomenc")
endif()
include(CPack)
