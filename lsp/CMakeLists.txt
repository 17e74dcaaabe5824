find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_folder_library(lsp)
target_compile_definitions(lsp PRIVATE FORETYPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lsp PUBLIC completion engine support nlohmann_json::nlohmann_json
                      PRIVATE Boost::headers tomlplusplus::tomlplusplus)
