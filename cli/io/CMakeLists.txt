# Picture files in and out, as the static library sfumato_io. Without the libraries that it needs,
# there is no such target, and SFUMATO_IO_MISSING names the Debian packages to install.
find_package(PkgConfig QUIET)
find_package(Threads REQUIRED)

set(modules "vips>=8.14" libjpeg libpng libtiff-4 libheif cfitsio OpenEXR libjxl lcms2 zlib)
set(packages libvips-dev libjpeg-dev libpng-dev libtiff-dev libheif-dev libcfitsio-dev
             libopenexr-dev libjxl-dev liblcms2-dev zlib1g-dev)
set(missing "")
if(PKG_CONFIG_FOUND)
  pkg_check_modules(IO_LIBRARIES QUIET IMPORTED_TARGET GLOBAL ${modules})
  if(NOT IO_LIBRARIES_FOUND)
    set(missing ${packages})
  endif()
else()
  set(missing pkg-config ${packages})
endif()
set(SFUMATO_IO_MISSING "${missing}" PARENT_SCOPE)
if(missing)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c codecs/*.c)
add_library(sfumato_io STATIC ${sources})
target_include_directories(sfumato_io PUBLIC ..)
target_link_libraries(sfumato_io PUBLIC sfumato::static
                                 PRIVATE PkgConfig::IO_LIBRARIES Threads::Threads m)
