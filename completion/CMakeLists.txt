find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)

add_folder_library(completion)
target_link_libraries(completion PUBLIC context_builder engine models support
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json)
