find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
add_executable(foretype ${sources})
set_target_properties(foretype PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
target_compile_definitions(foretype PRIVATE FORETYPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(foretype PRIVATE lsp CLI11::CLI11 nlohmann_json::nlohmann_json)
# Nothing in it runs twice, and optimising CLI11 takes longer than compiling the rest of the folder.
set_source_files_properties(command_line.cpp PROPERTIES COMPILE_OPTIONS -O0)
