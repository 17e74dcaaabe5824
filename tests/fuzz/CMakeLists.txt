# The fuzz targets, for two programs: fuzz_tests replays them in ctest, and scripts/fuzz runs fuzzer.
find_package(nlohmann_json REQUIRED)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# Of lsp/ only the framing is needed, and the rest is slow to compile under the sanitizers.
add_library(fuzz_targets STATIC ${sources} ../../lsp/rpc/framing.cpp ../../lsp/rpc/json_text.cpp)
compile_by_folder(fuzz_targets)
target_link_libraries(fuzz_targets PUBLIC models GTest::gmock PRIVATE nlohmann_json::nlohmann_json)
target_compile_options(fuzz_targets PRIVATE $<$<CONFIG:Release>:-O0>)

add_executable(fuzz_tests run/replay_test.cpp)
target_link_libraries(fuzz_tests PRIVATE fuzz_targets test_support)
add_to_ctest(fuzz_tests)

if(FORETYPE_SANITIZE MATCHES fuzzer)
  add_executable(fuzzer run/libfuzzer.cpp)
  target_link_libraries(fuzzer PRIVATE fuzz_targets)
  target_link_options(fuzzer PRIVATE -fsanitize=fuzzer)
endif()
