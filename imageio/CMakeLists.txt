# Picture files in and out, as the static library sfumato_io. Without the libraries that it needs,
# there is no such target, and SFUMATO_IO_MISSING names the Debian packages to install.
find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(IO_LINKED QUIET IMPORTED_TARGET GLOBAL libjpeg libpng "libtiff-4>=4.5" lcms2 zlib)
  pkg_check_modules(IO_OPENED QUIET "vips>=8.14" libheif cfitsio "OpenEXR>=3.1" libjxl)
endif()
if(NOT IO_LINKED_FOUND OR NOT IO_OPENED_FOUND)
  set(SFUMATO_IO_MISSING pkg-config libvips-dev libjpeg-dev libpng-dev libtiff-dev libheif-dev
      libcfitsio-dev libopenexr-dev libjxl-dev liblcms2-dev zlib1g-dev PARENT_SCOPE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c codecs/*.c colour/*.c)
add_library(sfumato_io STATIC ${sources})
target_include_directories(sfumato_io PUBLIC ..)
target_include_directories(sfumato_io SYSTEM PRIVATE ${IO_OPENED_INCLUDE_DIRS})
target_link_libraries(sfumato_io PUBLIC sfumato::static
                                 PRIVATE PkgConfig::IO_LINKED Threads::Threads m ${CMAKE_DL_LIBS})

# The libraries that are opened at run time (see library.h), by the names that carry their ABI.
function(open_at_run_time macro)
  find_library(${macro} NAMES ${ARGN} HINTS ${IO_OPENED_LIBRARY_DIRS} REQUIRED)
  get_filename_component(path ${${macro}} REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" short ${path})
  if(short MATCHES "libjxl.*\\.so\\.0$") # until version 1, its minor number is part of the ABI
    string(REGEX REPLACE "(\\.so\\.0\\.[0-9]+)[.0-9]*$" "\\1" short ${path})
  endif()
  if(EXISTS ${short})
    set(path ${short})
  endif()
  target_compile_definitions(sfumato_io PRIVATE ${macro}="${path}")
  set_property(TARGET sfumato_io APPEND PROPERTY OPENED_LIBRARIES ${path})
endfunction()

open_at_run_time(IO_VIPS_PATH vips)
open_at_run_time(IO_HEIF_PATH heif)
open_at_run_time(IO_FITS_PATH cfitsio)
open_at_run_time(IO_JXL_PATH jxl)
open_at_run_time(IO_JXL_THREADS_PATH jxl_threads)
open_at_run_time(IO_EXR_PATH OpenEXR)
open_at_run_time(IO_EXR_CORE_PATH OpenEXRCore)

# OpenEXR 3.4's own initialisers name only some fields.
set_source_files_properties(codecs/exr_read.c codecs/exr_write.c
                            PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
