add_folder_library(lsp)
target_compile_definitions(lsp PRIVATE FORETYPE_VERSION="${PROJECT_VERSION}")
target_link_libraries(lsp PUBLIC host)
