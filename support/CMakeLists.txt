find_package(fmt REQUIRED)
find_package(spdlog REQUIRED)
pkg_check_modules(xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash)

add_folder_library(support)
target_link_libraries(support PUBLIC fmt::fmt spdlog::spdlog PkgConfig::xxhash Threads::Threads)
