find_package(Boost 1.74 CONFIG REQUIRED)
pkg_check_modules(repository REQUIRED IMPORTED_TARGET libgit2 libpcre2-8 libutf8proc yaml-0.1)
find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)

add_folder_library(context_builder)
target_link_libraries(context_builder PUBLIC languages support
                      PRIVATE Boost::headers tree_sitter PkgConfig::repository nlohmann_json::nlohmann_json
                              tomlplusplus::tomlplusplus)
