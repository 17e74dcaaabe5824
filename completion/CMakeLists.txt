find_package(Boost 1.74 CONFIG REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(utf8proc REQUIRED IMPORTED_TARGET libutf8proc)

add_folder_library(completion)
target_link_libraries(completion PUBLIC context_builder engine support
                      PRIVATE Boost::headers nlohmann_json::nlohmann_json PkgConfig::utf8proc)
