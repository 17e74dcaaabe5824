// The CPU back end: hands each op to the part that does it.
#pragma once

#include <functional>
#include <memory>
#include <span>

#include "kernels/cpu/thread_pool.h"
#include "kernels/host_kernels.h"
#include "kernels/routing.h"

namespace kernels::cpu {
class BackEnd : public HostKernels {
 public:
  // `experts` for routes that were chosen elsewhere, as [token][rank]. A route of weight 0 costs nothing, which is how
  // a GPU leaves out the experts that it runs itself.
  virtual void mix(Rows out, Rows in, std::span<const Route> routes, const Experts& experts) = 0;

  // From now on `allocate` has at most `bytes` out at a time, since a container would kill a process that took more.
  // Where it finds no room it calls `free_some`, until that says that there was nothing to free.
  virtual void limit_memory(std::size_t bytes, std::function<bool()> free_some) = 0;

  // Once the last piece of a matrix is repacked, ops no longer read the original, and give the same bits sooner.
  [[nodiscard]] virtual bool can_repack(const Matrix& matrix) const = 0;
  // Takes a few milliseconds, and says whether there are more. The copy is outside the limit. Throws std::bad_alloc.
  virtual bool repack_piece(const Matrix& matrix) = 0;

  [[nodiscard]] virtual ThreadPool::Counts thread_counts() const = 0;
};

// Its workers stay awake for `spin` after an op.
[[nodiscard]] std::unique_ptr<BackEnd> make_back_end(std::size_t threads,
                                                     std::chrono::microseconds spin = ThreadPool::usual_spin);
}  // namespace kernels::cpu
