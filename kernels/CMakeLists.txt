pkg_check_modules(highway REQUIRED IMPORTED_TARGET libhwy)

add_folder_library(kernels)
target_link_libraries(kernels PUBLIC support PRIVATE PkgConfig::highway)
# The compiler may not fuse a multiply and an add in one copy of a loop and not in another: that would change bits.
target_compile_options(kernels PRIVATE -ffp-contract=off)
