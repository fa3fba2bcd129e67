if(SKBUILD)
  set(needed REQUIRED)
endif()
# On Windows a module is linked to a library, which for the stable ABI is one of its own.
if(WIN32)
  set(development Development.SABIModule) # from CMake 3.26
  set(abi USE_SABI 3.11)
  set(suffix .pyd)
else()
  set(development Development.Module)
  set(suffix .abi3.so)
endif()
find_package(Python 3.11 ${needed} COMPONENTS Interpreter ${development})
if(NOT Python_FOUND)
  message(STATUS "The Python package is left out: it needs Python 3.11 or later, with its headers")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/sfumato)
Python_add_library(sfumato_python MODULE ${abi} native/module.c native/params.c native/views.c
                   native/volumes.c)
target_compile_definitions(sfumato_python PRIVATE Py_LIMITED_API=0x030B0000 PY_SSIZE_T_CLEAN)
target_link_libraries(sfumato_python PRIVATE sfumato::static)
set_target_properties(sfumato_python PROPERTIES OUTPUT_NAME _native SUFFIX ${suffix}
                                                LIBRARY_OUTPUT_DIRECTORY ${package})
if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
  # The library inside must not be confused with another copy in the same process.
  target_link_options(sfumato_python PRIVATE LINKER:--exclude-libs,ALL)
endif()

if(SKBUILD)
  install(TARGETS sfumato_python LIBRARY DESTINATION sfumato)
else()
  # With these links, PYTHONPATH=BUILD/python is all that an import needs.
  file(MAKE_DIRECTORY ${package})
  file(GLOB modules CONFIGURE_DEPENDS sfumato/*.py sfumato/*.pyi sfumato/py.typed sfumato/ndimage)
  foreach(module IN LISTS modules)
    get_filename_component(name ${module} NAME)
    file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
  endforeach()
endif()
