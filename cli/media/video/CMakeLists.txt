# Video, as the object library sfumato_video. FFmpeg's libraries are opened at run time. Without
# their headers, absent.c stands in for all that needs them.
option(SFUMATO_WITH_VIDEO "Build video, if FFmpeg 5.1 or later is found" ON)
if(SFUMATO_WITH_VIDEO)
  find_package(PkgConfig REQUIRED QUIET)
  pkg_check_modules(CLI_FFMPEG QUIET "libavformat>=59.27" libavcodec libavutil libswscale
                    libswresample)
endif()

add_library(sfumato_video OBJECT containers.c)
target_link_libraries(sfumato_video PRIVATE sfumato_command sfumato_io)
if(NOT SFUMATO_WITH_VIDEO OR NOT CLI_FFMPEG_FOUND)
  message(STATUS "Leaving out video, which needs libavformat-dev, libavcodec-dev, libswscale-dev, "
                 "libswresample-dev and SFUMATO_WITH_VIDEO")
  target_sources(sfumato_video PRIVATE absent.c)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.c)
list(FILTER sources EXCLUDE REGEX "/absent.c$")
target_sources(sfumato_video PRIVATE ${sources})
target_include_directories(sfumato_video SYSTEM PRIVATE ${CLI_FFMPEG_INCLUDE_DIRS})
find_at_run_time(sfumato_video CLI_AVFORMAT_PATH avformat "${CLI_FFMPEG_LIBRARY_DIRS}")
find_at_run_time(sfumato_video CLI_SWSCALE_PATH swscale "${CLI_FFMPEG_LIBRARY_DIRS}")
