add_folder_library(host)
target_link_libraries(host PUBLIC settings)
