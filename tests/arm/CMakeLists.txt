# The kernels and their tests alone, for scripts/test-arm. The whole project would need far more Arm libraries.
cmake_minimum_required(VERSION 3.25)
project(foretype_kernels LANGUAGES CXX)
cmake_path(SET PROJECT_SOURCE_DIR NORMALIZE ${CMAKE_CURRENT_SOURCE_DIR}/../..)
set(FORETYPE_UNITY ON)

include(../../cmake/compiler.cmake)
include(../../cmake/folder.cmake)
find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(GTest REQUIRED)
add_subdirectory(../../support support)
add_subdirectory(../../kernels kernels)

file(GLOB sources CONFIGURE_DEPENDS ../kernels/*.cpp ../reference/*.cpp)
add_executable(kernels_tests ${sources})
target_link_libraries(kernels_tests PRIVATE kernels GTest::gtest_main)
compile_by_folder(kernels_tests)
