find_package(CURL REQUIRED)
find_package(nlohmann_json REQUIRED)
pkg_check_modules(text REQUIRED IMPORTED_TARGET libpcre2-8 libutf8proc)

add_folder_library(engine)
target_link_libraries(engine PUBLIC kernels support
                      PRIVATE CURL::libcurl nlohmann_json::nlohmann_json PkgConfig::text)
# The program that links the engine chooses its CUDA back end: the real one, unless it has the property EMULATE_CUDA.
target_link_libraries(engine INTERFACE
                      $<LINK_ONLY:$<IF:$<BOOL:$<TARGET_PROPERTY:EMULATE_CUDA>>,kernels_cuda_emulated,kernels_cuda>>)
