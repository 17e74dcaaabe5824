#include "kernels/cpu/bandwidth.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "support/os/hardware.h"
#include "support/stopwatch.h"

namespace kernels::cpu {
namespace {
constexpr std::size_t most_swept_bytes = std::size_t{512} << 20;
constexpr std::size_t streams = 8;
constexpr std::size_t line_bytes = 64;
constexpr std::size_t prefetch_bytes = 512;
constexpr int passes = 5;
}  // namespace

double measure_read_bandwidth(std::size_t threads) {
  const support::Memory machine = support::memory();
  std::size_t swept_bytes = std::min(most_swept_bytes, machine.available_bytes / 2);
  if (machine.ulimit) swept_bytes = std::min(swept_bytes, machine.ulimit->left_bytes / 2);
  const std::size_t stream_bytes = (swept_bytes / threads / streams / line_bytes | 1) * line_bytes;
  const std::size_t total = threads * streams * stream_bytes;
  const std::vector<char> memory(total + prefetch_bytes, 1);
  ThreadPool pool(threads);
  const auto read_streams = [&](std::size_t thread) {
    const char* first = &memory[thread * streams * stream_bytes];
    for (const char* line = first; line < first + stream_bytes; line += line_bytes) {
      for (std::size_t stream = 0; stream < streams; ++stream) {
        hwy::Prefetch(line + stream * stream_bytes + prefetch_bytes);
        [[maybe_unused]] const char byte = *static_cast<const volatile char*>(line + stream * stream_bytes);
      }
    }
  };
  double best = 0;
  for (int pass = 0; pass < passes; ++pass) {
    const double seconds = support::seconds_taken([&] { pool.run(threads, read_streams); });
    best = std::max(best, static_cast<double>(total) / seconds);
  }
  return best;
}
}  // namespace kernels::cpu
