# cmake -DSYMBOL=name -DOUTPUT=file.c -P embed.cmake FILE...
# Writes the files, one after another, as one C string.
set(bytes "")
math(EXPR last "${CMAKE_ARGC} - 1")
foreach(index RANGE 5 ${last})
  file(READ "${CMAKE_ARGV${index}}" more HEX)
  string(APPEND bytes "${more}")
endforeach()
string(REGEX REPLACE "(..)" "\\\\x\\1" bytes "${bytes}")
file(WRITE "${OUTPUT}" "_Alignas(16) const char ${SYMBOL}[] = \"${bytes}\";\n")
