find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)

add_folder_library(models)
target_link_libraries(models PUBLIC engine PRIVATE CURL::libcurl nlohmann_json::nlohmann_json OpenSSL::Crypto)
