# find_package(sfumato) gives sfumato::sfumato (shared) and sfumato::static.
include(CMakeFindDependencyMacro)
find_dependency(Threads)
include(${CMAKE_CURRENT_LIST_DIR}/sfumato-targets.cmake)
