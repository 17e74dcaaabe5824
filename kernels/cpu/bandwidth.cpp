#include "kernels/cpu/bandwidth.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <vector>

#include "kernels/cpu/int8/product.h"
#include "kernels/cpu/thread_pool.h"
#include "support/hardware.h"
#include "support/stopwatch.h"

namespace kernels::cpu {
namespace {
constexpr std::size_t most_swept_bytes = std::size_t{512} << 20;
constexpr std::size_t streams = 8;
constexpr std::size_t line_bytes = 64;
constexpr std::size_t prefetch_bytes = 512;
constexpr int passes = 5;
constexpr std::size_t pieces_for_each_thread = 16;
constexpr std::size_t piece_multiply_adds = 500'000'000;

// `work` gives the amount that it did.
double best_rate(const auto& work) {
  double best = 0;
  for (int pass = 0; pass < passes; ++pass) {
    std::size_t amount = 0;
    const double seconds = support::seconds_taken([&] { amount = work(); });
    best = std::max(best, static_cast<double>(amount) / seconds);
  }
  return best;
}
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
  return best_rate([&] {
    pool.run(threads, read_streams);
    return total;
  });
}

double measure_int8_rate(std::size_t threads) {
  const Int8Kernels* int8 = find_int8_kernels();
  if (!int8) return 0;
  ThreadPool pool(threads);
  return best_rate([&] {
    std::atomic<std::size_t> done = 0;
    pool.run(threads * pieces_for_each_thread, [&](std::size_t) { done += int8->exercise(piece_multiply_adds); });
    return done.load();
  });
}
}  // namespace kernels::cpu
