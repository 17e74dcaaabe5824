// Links NVIDIA's cuBLAS, and checks that it exports each function that the CUDA back end looks up by name.
#include <cublas_v2.h>
#include <dlfcn.h>

#include <cstdio>
#include <initializer_list>

int main() {
  std::printf("linked with cuBLAS: %s\n", cublasGetStatusString(CUBLAS_STATUS_SUCCESS));
  int missing = 0;
  for (const char* name : {"cublasCreate_v2", "cublasDestroy_v2", "cublasSetStream_v2", "cublasSetWorkspace_v2",
                           "cublasGemmEx", "cublasGetStatusString"}) {
    if (dlsym(RTLD_DEFAULT, name) != nullptr) continue;
    std::printf("cuBLAS has no %s\n", name);
    ++missing;
  }
  return missing;
}
