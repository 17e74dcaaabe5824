find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
pkg_check_modules(text REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc)

add_folder_library(engine)
target_link_libraries(engine PUBLIC kernels support
                      PRIVATE CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto PkgConfig::text)
