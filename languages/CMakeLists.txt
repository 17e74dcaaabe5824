include(${PROJECT_SOURCE_DIR}/cmake/tree_sitter.cmake)

add_folder_library(languages)
target_link_libraries(languages PUBLIC support PRIVATE tree_sitter)
