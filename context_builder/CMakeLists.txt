include(${PROJECT_SOURCE_DIR}/cmake/tree_sitter.cmake)
find_package(Boost 1.74 CONFIG REQUIRED)
pkg_check_modules(repository REQUIRED IMPORTED_TARGET libgit2 libpcre2-8 libutf8proc)

add_folder_library(context_builder)
target_link_libraries(context_builder PUBLIC support PRIVATE Boost::headers tree_sitter PkgConfig::repository)
