# The parser needs nothing but the library, so that it can be fuzzed.
file(GLOB command_sources CONFIGURE_DEPENDS command/*.c)
add_library(sfumato_command STATIC ${command_sources})
target_include_directories(sfumato_command PUBLIC .)
target_link_libraries(sfumato_command PUBLIC sfumato::static PRIVATE m)

add_subdirectory(../imageio ${PROJECT_BINARY_DIR}/imageio)
if(NOT TARGET sfumato_io)
  list(JOIN SFUMATO_IO_MISSING " " packages)
  message(STATUS "Leaving out the command line, which needs these packages: ${packages}")
  return()
endif()

find_package(Threads REQUIRED)
add_subdirectory(media/video)
file(GLOB sources CONFIGURE_DEPENDS run/*.c media/*.c sheet/*.c)
add_executable(sfumato_cli main.c manual/help.c manual/text.c ${sources})
target_link_libraries(sfumato_cli PRIVATE sfumato_command sfumato_io sfumato_video Threads::Threads m)
set_target_properties(sfumato_cli PROPERTIES OUTPUT_NAME sfumato
                      RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

include(GNUInstallDirs)
install(TARGETS sfumato_cli)

if(CMAKE_CROSSCOMPILING AND NOT CMAKE_CROSSCOMPILING_EMULATOR)
  message(STATUS "Leaving out the man page and completions, which a cross build cannot make")
  return()
endif()

add_executable(sfumato-manual manual/generate.c manual/completions.c manual/man_page.c
                              manual/reference.c manual/text.c)
target_link_libraries(sfumato-manual PRIVATE sfumato_command)

set(pages man bash zsh)
set(files sfumato.1 sfumato.bash _sfumato)
foreach(page file IN ZIP_LISTS pages files)
  add_custom_command(OUTPUT ${file} COMMAND sfumato-manual ${page} > ${file}
                     DEPENDS sfumato-manual)
endforeach()
add_custom_target(sfumato_pages ALL DEPENDS ${files})

install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sfumato.1 DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/sfumato.bash RENAME sfumato
        DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
set(SFUMATO_ZSH_DIR ${CMAKE_INSTALL_DATADIR}/zsh/site-functions CACHE STRING
    "Where to install the zsh completion; Debian's packages use share/zsh/vendor-completions")
install(FILES ${CMAKE_CURRENT_BINARY_DIR}/_sfumato DESTINATION ${SFUMATO_ZSH_DIR})
