# cmake -DSYMBOL=name -DOUTPUT=file.c -P embed.cmake FILE...
# Writes the files, one after another, as one C string. OpenCL cannot read files, so includes
# are dropped, and the included files must be among those given.
set(bytes "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  set(file "${CMAKE_ARGV${index}}")
  if(file MATCHES "\\.cl$")
    file(READ ${file} more)
    string(REGEX REPLACE "#include [^\n]*" "" more "${more}")
    string(HEX "${more}" more)
  else()
    file(READ ${file} more HEX)
  endif()
  string(APPEND bytes "${more}")
endforeach()
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${OUTPUT}" "_Alignas(16) const char ${SYMBOL}[] = \"${bytes}\";\n")
