find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_folder_library(settings)
target_link_libraries(settings PUBLIC completion nlohmann_json::nlohmann_json PRIVATE tomlplusplus::tomlplusplus)
