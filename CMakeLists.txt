cmake_minimum_required(VERSION 3.25)
project(foretype VERSION 0.1.0 LANGUAGES C CXX)

option(FORETYPE_TESTS "Build the tests and the benchmark programs" ON)
set(FORETYPE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/folder.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)

# Each folder may include only those listed before it.
foreach(folder support kernels engine context_builder completion lsp cli)
  if(EXISTS ${PROJECT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()

if(FORETYPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
