pkg_check_modules(highway REQUIRED IMPORTED_TARGET GLOBAL libhwy)

add_folder_library(kernels EXCEPT cuda)
target_link_libraries(kernels PUBLIC support PkgConfig::highway)
# The compiler may not fuse a multiply and an add in one copy of a loop and not in another: that would change bits.
target_compile_options(kernels PRIVATE -ffp-contract=off)
# Highway builds the float ops for the processor's baseline, AVX2 and AVX-512, and picks one at run time.
target_compile_definitions(kernels PRIVATE "HWY_DISABLED_TARGETS=~(HWY_AVX2|HWY_AVX3|HWY_BASELINE_TARGETS)")
# It does so by including a file again, so those files stand alone.
set_source_files_properties(cpu/attention_tile.cpp cpu/delta_net.cpp cpu/float_product.cpp cpu/vector_ops.cpp
                            PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
# So does each instruction set's int8 product. GCC 12 takes the undefined vectors of its own AVX-512 header for a fault.
file(GLOB int8_units cpu/int8/*.cpp)
set_source_files_properties(${int8_units} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
                            COMPILE_OPTIONS $<$<CXX_COMPILER_ID:GNU>:-Wno-uninitialized>)
# They parse nothing, and under the fuzzer's sanitizers they take longer to compile than all the rest.
if(FORETYPE_SANITIZE MATCHES fuzzer)
  set_property(SOURCE ${int8_units} APPEND PROPERTY COMPILE_OPTIONS -fno-sanitize=all)
endif()

# The CUDA back end is a library apart, so that tests can link kernels_cuda_emulated in its place.
file(GLOB cuda_kernels CONFIGURE_DEPENDS cuda/*.cu)
file(GLOB cuda_host CONFIGURE_DEPENDS cuda/*.cpp)
list(FILTER cuda_host EXCLUDE REGEX "/absent\\.cpp$")
set(cuda_kernels ${cuda_kernels} PARENT_SCOPE)
set(cuda_host ${cuda_host} PARENT_SCOPE)

# Compiled even where it is not needed, so that a change cannot break it unseen.
add_library(kernels_cuda_absent STATIC cuda/absent.cpp)
target_link_libraries(kernels_cuda_absent PUBLIC kernels)
if(cuda_found)
  add_library(kernels_cuda STATIC ${cuda_host})
  compile_by_folder(kernels_cuda)
  target_cuda_sources(kernels_cuda ${cuda_kernels})
  target_link_libraries(kernels_cuda PUBLIC kernels)
  # clang-tidy reads these files once, as part of kernels_cuda_emulated.
  set_target_properties(kernels_cuda PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
else()
  add_library(kernels_cuda ALIAS kernels_cuda_absent)
endif()
