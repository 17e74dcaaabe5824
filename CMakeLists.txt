cmake_minimum_required(VERSION 3.25)
project(foretype VERSION 0.1.0 DESCRIPTION "Local code assistant for any LSP editor" LANGUAGES C CXX)
if(NOT LINUX)
  message(FATAL_ERROR "foretype runs only on Linux; on Windows, build it inside WSL 2. See docs/guide/install.md")
endif()

option(FORETYPE_TESTS "Build the tests and the benchmark programs" ON)
option(FORETYPE_UNITY "Compile the files of a folder together; off suits an editor's language server" ON)
set(FORETYPE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined")

include(cmake/compiler.cmake)
include(cmake/folder.cmake)
include(cmake/precompiled.cmake)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
include(cmake/cuda.cmake)

# Each folder may include only those listed before it.
foreach(folder support languages kernels engine models context_builder completion settings host lsp server cli packaging)
  add_subdirectory(${folder})
endforeach()
# These spend their time waiting or in libraries, and compile a third faster this way.
foreach(folder models settings host lsp server cli)
  target_compile_options(${folder} PRIVATE $<$<CONFIG:Release>:-O1>)
endforeach()
add_precompiled_headers(common_headers)
use_precompiled_headers(common_headers engine models context_builder completion settings host lsp server cli)

if(FORETYPE_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
