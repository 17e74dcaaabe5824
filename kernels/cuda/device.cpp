// Opens the GPU, and moves rows between it and the host.
#include "kernels/cuda/ops.h"

namespace kernels::cuda {
namespace {
std::size_t bytes_of(std::size_t floats) { return floats * sizeof(float); }

void copy_and_wait(Device& device, Rows to, Rows from, cudaMemcpyKind kind) {
  device.queue.flush();
  check(cudaMemcpy2DAsync(to.data, bytes_of(to.stride), from.data, bytes_of(from.stride), bytes_of(from.width),
                          from.count, kind, device.queue.stream()),
        "a copy to or from the GPU");
  device.queue.finish();
}
}  // namespace

Device::Device(const Setup& setup)
    : queue(static_cast<int>(setup.gpu.index)),
      heap(setup.memory_bytes),
      scratch(heap, setup.scratch_bytes),
      blas(Blas::open(queue, heap)) {
  int count = 0;
  check(cudaDeviceGetAttribute(&count, cudaDevAttrMultiProcessorCount, static_cast<int>(setup.gpu.index)),
        "asking about the GPU");
  processors = count;
}

// A small upload travels with the step's other data, and so does not break its graph.
void upload(Device& device, Rows to, Rows host) {
  const Vector values(host.data, (host.count - 1) * host.stride + host.width);
  if (!device.queue.has_room_for(values.size_bytes())) return copy_and_wait(device, to, host, cudaMemcpyHostToDevice);
  host.data = const_cast<float*>(device.queue.pass(values));
  copy(device, to, host);
}

void download(Device& device, Rows host, Rows from) { copy_and_wait(device, host, from, cudaMemcpyDeviceToHost); }
}  // namespace kernels::cuda
