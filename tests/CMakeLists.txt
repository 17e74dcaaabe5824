# One test program for each source folder, from the .cpp files of the folder of the same name here.
find_package(GTest REQUIRED)
find_library(RAPIDCHECK rapidcheck REQUIRED)
include(GoogleTest)

foreach(folder support kernels engine context_builder completion lsp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(${folder}_tests ${sources})
  target_link_libraries(${folder}_tests PRIVATE ${folder} GTest::gmock GTest::gtest_main ${RAPIDCHECK})
  # Test bodies compile several times faster unoptimised, and the code under test does the work.
  target_compile_options(${folder}_tests PRIVATE -O0)
  # Tests run in the project root and name their data from there. The seed makes property tests repeatable.
  gtest_discover_tests(${folder}_tests WORKING_DIRECTORY ${PROJECT_SOURCE_DIR} DISCOVERY_MODE PRE_TEST
                       PROPERTIES ENVIRONMENT "RC_PARAMS=seed=1" TIMEOUT 300)
endforeach()
