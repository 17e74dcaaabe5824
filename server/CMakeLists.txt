find_package(Boost 1.74 CONFIG REQUIRED)

add_folder_library(server)
target_compile_definitions(server PRIVATE FORETYPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(server PUBLIC lsp PRIVATE Boost::headers)
