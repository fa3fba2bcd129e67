# Picture files in and out, as the static library sfumato_io. Without the libraries that it needs,
# there is no such target, and SFUMATO_IO_MISSING names the Debian packages to install.
find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)

if(PKG_CONFIG_FOUND)
  pkg_check_modules(IO_LINKED QUIET IMPORTED_TARGET GLOBAL libjpeg libpng lcms2 zlib expat)
endif()
if(NOT IO_LINKED_FOUND)
  set(SFUMATO_IO_MISSING pkg-config libjpeg-dev libpng-dev liblcms2-dev zlib1g-dev libexpat1-dev
      PARENT_SCOPE)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c codecs/*.c colour/*.c)

# optional_codec(NAME FILE_PREFIX PKG_CONFIG_MODULE DEBIAN_PACKAGE) sets IO_WITH_<NAME>. Without the
# codec, its files are taken out of `sources`, and codecs/absent.c stands in for them.
macro(optional_codec name prefix module package)
  option(SFUMATO_WITH_${name} "Build the ${name} codec, if ${package} is found" ON)
  if(SFUMATO_WITH_${name})
    pkg_check_modules(IO_${name} QUIET IMPORTED_TARGET GLOBAL "${module}")
  endif()
  if(SFUMATO_WITH_${name} AND IO_${name}_FOUND)
    set(IO_WITH_${name} TRUE)
    set_property(SOURCE codecs/absent.c APPEND PROPERTY COMPILE_DEFINITIONS IO_WITH_${name})
    list(APPEND codec_include_dirs ${IO_${name}_INCLUDE_DIRS})
  else()
    message(STATUS "Leaving out the ${name} codec, which needs ${package} and SFUMATO_WITH_${name}")
    list(FILTER sources EXCLUDE REGEX "/codecs/${prefix}[^/]*$")
  endif()
endmacro()

optional_codec(TIFF tiff "libtiff-4>=4.5" libtiff-dev)
optional_codec(HEIF heif libheif libheif-dev)
optional_codec(JXL jxl libjxl libjxl-dev)
optional_codec(EXR exr "OpenEXR>=3.1" libopenexr-dev)
optional_codec(FITS fits cfitsio libcfitsio-dev)
optional_codec(VIPS libvips "vips>=8.14" libvips-dev)

add_library(sfumato_io STATIC ${sources})
target_include_directories(sfumato_io PUBLIC ..)
target_include_directories(sfumato_io SYSTEM PRIVATE ${codec_include_dirs})
target_link_libraries(sfumato_io PUBLIC sfumato::static
                                 PRIVATE PkgConfig::IO_LINKED Threads::Threads m ${CMAKE_DL_LIBS})
if(IO_WITH_TIFF)
  target_link_libraries(sfumato_io PRIVATE PkgConfig::IO_TIFF)
endif()

# The other codecs' libraries are opened at run time (see library.h), by the names that carry their
# ABI. The packages depend on those that OPENED_LIBRARIES lists.
set_property(TARGET sfumato_io PROPERTY OPENED_LIBRARIES "")

function(find_at_run_time target macro library hints)
  find_library(${macro} NAMES ${library} HINTS ${hints} REQUIRED)
  get_filename_component(path ${${macro}} REALPATH)
  string(REGEX REPLACE "(\\.so\\.[0-9]+)[.0-9]*$" "\\1" short ${path})
  if(short MATCHES "libjxl.*\\.so\\.0$") # until version 1, its minor number is part of the ABI
    string(REGEX REPLACE "(\\.so\\.0\\.[0-9]+)[.0-9]*$" "\\1" short ${path})
  endif()
  if(EXISTS ${short})
    set(path ${short})
  endif()
  target_compile_definitions(${target} PRIVATE ${macro}="${path}")
  set_property(TARGET sfumato_io APPEND PROPERTY OPENED_LIBRARIES ${path})
endfunction()

function(open_at_run_time codec macro library)
  if(IO_WITH_${codec})
    find_at_run_time(sfumato_io ${macro} ${library} "${IO_${codec}_LIBRARY_DIRS}")
  endif()
endfunction()

open_at_run_time(VIPS IO_VIPS_PATH vips)
open_at_run_time(HEIF IO_HEIF_PATH heif)
open_at_run_time(FITS IO_FITS_PATH cfitsio)
open_at_run_time(JXL IO_JXL_PATH jxl)
open_at_run_time(JXL IO_JXL_THREADS_PATH jxl_threads)
open_at_run_time(EXR IO_EXR_PATH OpenEXR)
open_at_run_time(EXR IO_EXR_CORE_PATH OpenEXRCore)

# OpenEXR 3.4's own initialisers name only some fields.
file(GLOB exr_sources codecs/exr*.c)
set_source_files_properties(${exr_sources} PROPERTIES COMPILE_OPTIONS -Wno-missing-field-initializers)
