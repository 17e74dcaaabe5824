pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_folder_library(kernels)
target_link_libraries(kernels PUBLIC support PkgConfig::highway)
# The compiler may not fuse a multiply and an add in one copy of a loop and not in another: that would change bits.
target_compile_options(kernels PRIVATE -ffp-contract=off)
# Highway builds the float ops for the processor's baseline and for AVX2, and picks one at run time.
target_compile_definitions(kernels PRIVATE "HWY_DISABLED_TARGETS=~(HWY_AVX2|HWY_BASELINE_TARGETS)")
