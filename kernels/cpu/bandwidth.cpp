#include "kernels/cpu/bandwidth.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "kernels/cpu/thread_pool.h"
#include "support/stopwatch.h"

namespace kernels::cpu {
namespace {
constexpr std::size_t kBytes = std::size_t{512} << 20;
constexpr std::size_t kStreams = 8;
constexpr std::size_t kLineBytes = 64;
constexpr std::size_t kPrefetchBytes = 512;
constexpr int kPasses = 5;
}  // namespace

double measure_read_bandwidth(std::size_t threads) {
  const std::size_t stream_bytes = (kBytes / threads / kStreams / kLineBytes | 1) * kLineBytes;
  const std::size_t total = threads * kStreams * stream_bytes;
  const std::vector<char> memory(total + kPrefetchBytes, 1);
  ThreadPool pool(threads);
  const auto read_streams = [&](std::size_t thread) {
    const char* first = &memory[thread * kStreams * stream_bytes];
    for (const char* line = first; line < first + stream_bytes; line += kLineBytes) {
      for (std::size_t stream = 0; stream < kStreams; ++stream) {
        hwy::Prefetch(line + stream * stream_bytes + kPrefetchBytes);
        [[maybe_unused]] const char byte = *static_cast<const volatile char*>(line + stream * stream_bytes);
      }
    }
  };
  double best = 0;
  for (int pass = 0; pass < kPasses; ++pass) {
    best =
        std::max(best, static_cast<double>(total) / support::seconds_taken([&] { pool.run(threads, read_streams); }));
  }
  return best;
}
}  // namespace kernels::cpu
