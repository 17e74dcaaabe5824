# One test program for each source folder, from the .cpp files of the folder of the same name here.
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

add_library(test_support INTERFACE)
target_link_libraries(test_support INTERFACE GTest::gmock GTest::gtest_main ${RAPIDCHECK})
# Test bodies compile several times faster unoptimised, and the code under test does the work.
target_compile_options(test_support INTERFACE -O0)

add_precompiled_headers(test_headers <gmock/gmock.h> <gtest/gtest.h>)
target_link_libraries(test_headers PRIVATE test_support)

# Tests run in the project root and name their data from there. The seed makes property tests repeatable.
function(add_to_ctest program)
  gtest_discover_tests(${program} WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST ${ARGN}
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)
endfunction()

foreach(folder support kernels engine models context_builder completion settings lsp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${folder} test_support)
  compile_by_folder(${folder}_tests)
  use_precompiled_headers(test_headers ${folder}_tests)
  add_to_ctest(${folder}_tests)
endforeach()

add_library(reference_kernels STATIC reference/reference_kernels.cpp)
target_link_libraries(reference_kernels PUBLIC kernels)
target_compile_options(reference_kernels PRIVATE -ffp-contract=off)
foreach(program kernels_tests engine_tests)
  target_link_libraries(${program} PRIVATE reference_kernels)
endforeach()
target_link_libraries(engine_tests PRIVATE models) # Some of its models are converted on the spot.

add_subdirectory(fuzz)

# The real program over a scripted engine, for the tests of the server, the commands and the editors.
add_executable(scripted_server scripted_server/main.cpp scripted_server/script_engine.cpp)
compile_by_folder(scripted_server)
target_link_libraries(scripted_server PRIVATE cli)
target_compile_options(scripted_server PRIVATE -O0)

# The op suite and cuda/ are compiled once, for two programs: cuda_emulated_tests runs anywhere, and cuda_tests needs
# a card, so scripts/gpu-check runs it and ctest does not.
add_subdirectory(cuda_shim)
add_library(cuda_op_suite OBJECT kernels/ops_test.cpp)
set_target_properties(cuda_op_suite PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
file(GLOB sources CONFIGURE_DEPENDS cuda/*.cpp)
add_library(cuda_suite OBJECT ${sources} cuda_shim/tests/probes_test.cpp)
compile_by_folder(cuda_suite)
foreach(suite cuda_op_suite cuda_suite)
  target_link_libraries(${suite} PUBLIC models reference_kernels test_support)
  target_compile_definitions(${suite} PUBLIC FORETYPE_TEST_CUDA)
endforeach()

file(GLOB sources CONFIGURE_DEPENDS cuda/emulated/*.cpp)
add_executable(cuda_emulated_tests ${sources})
set_target_properties(cuda_emulated_tests PROPERTIES EMULATE_CUDA ON)
target_link_libraries(cuda_emulated_tests PRIVATE cuda_op_suite cuda_suite cuda_probes_emulated cuda_shim)
add_to_ctest(cuda_emulated_tests TEST_PREFIX emulated.)

if(cuda_found)
  add_executable(cuda_tests)
  target_cuda_sources(cuda_tests ${CMAKE_CURRENT_SOURCE_DIR}/cuda_shim/tests/probes.cu)
  target_link_libraries(cuda_tests PRIVATE cuda_op_suite cuda_suite)
endif()
