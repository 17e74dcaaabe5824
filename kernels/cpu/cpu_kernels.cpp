// The CPU back end: hands each op to the part that does it.
#include <fmt/core.h>

#include "kernels/activation.h"
#include "kernels/cpu/attention.h"
#include "kernels/cpu/delta_net.h"
#include "kernels/cpu/experts.h"
#include "kernels/cpu/kv_page.h"
#include "kernels/cpu/multiplier.h"
#include "kernels/cpu/vector_ops.h"
#include "kernels/kernels.h"

namespace kernels::cpu {
namespace {
// Raise it with any change to a summation order, a rounding or a layout: it keys the state that is saved on disk.
constexpr int kNumericsVersion = 1;

class CpuKernels final : public Kernels {
 public:
  explicit CpuKernels(std::size_t threads) : pool_(threads) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("cpu ({}, {} thread{})", float_instruction_set(), pool_.size(), pool_.size() == 1 ? "" : "s");
  }
  [[nodiscard]] std::string numerics() const override {
    return fmt::format("cpu {} {}", float_instruction_set(), kNumericsVersion);
  }
  Memory allocate(std::size_t bytes) override { return cpu::allocate(bytes); }
  [[nodiscard]] std::size_t page_bytes(const KvShape& shape) const override {
    return 2 * shape.heads * PageLayout(shape).plane_bytes;
  }

  void embed(Rows out, const Matrix& table, std::span<const std::int32_t> tokens) override {
    each_row(out, [&](std::size_t r) { decode({out[r], out.width}, table.type, table.row(tokens[r])); });
  }

  void rms_norm(Rows out, Rows in, Vector gamma, float epsilon) override {
    each_row(out, [&](std::size_t r) { cpu::rms_norm(out[r], in[r], gamma, epsilon); });
  }

  void project(std::span<const Projection> projections, Rows in) override {
    inputs_.clear();
    for (std::size_t r = 0; r < in.count; ++r) inputs_.push_back(in[r]);
    multiplier_.add_input(inputs_, in.width);
    for (const Projection& p : projections) multiplier_.add_product(p.out, p.weights);
    multiplier_.run();
    for (const Projection& p : projections) {
      if (!p.bias.empty())
        each_row(p.out, [&](std::size_t r) { add_scaled(p.out[r], p.bias.data(), 1, p.bias.size()); });
    }
  }

  void add_to(Rows sum, Rows addend) override {
    each_row(sum, [&](std::size_t r) { add_scaled(sum[r], addend[r], 1, sum.width); });
  }

  void add_gated(Rows sum, Rows addend, Rows gate) override {
    each_row(sum, [&](std::size_t r) { add_scaled(sum[r], addend[r], sigmoid(gate[r][0]), sum.width); });
  }

  void silu_times(Rows gate, Rows up) override {
    each_row(gate, [&](std::size_t r) { cpu::silu_times(gate[r], gate[r], up[r], gate.width); });
  }

  void norm_and_rotate(Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs) override {
    each_row(heads.rows, [&](std::size_t r) {
      for (std::size_t head = 0; head < heads.count; ++head) {
        float* x = heads.at(r, head);
        if (!gamma.empty()) cpu::rms_norm(x, x, gamma, epsilon);
        rotate(x, {angles[r], angles.width}, pairs);
      }
    });
  }

  void store_kv(const KvLayer& cache, Heads keys, Heads values, std::size_t first_position) override {
    const std::size_t end = first_position + keys.rows.count;
    const std::size_t first_page = first_position / kPageTokens;
    const std::size_t pages = (end - 1) / kPageTokens + 1 - first_page;
    pool_.run(pages * keys.count, [&](std::size_t task) {
      const std::size_t head = task % keys.count;
      const std::size_t start = (first_page + task / keys.count) * kPageTokens;
      for (std::size_t p = std::max(start, first_position); p < std::min(start + kPageTokens, end); ++p) {
        store_token(cache, p, head, keys.at(p - first_position, head), values.at(p - first_position, head));
      }
    });
  }

  void attend(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
              std::size_t first_position) override {
    attention_.run(out, queries, gates, cache, first_position);
  }

  void delta_net(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters) override {
    delta_net_.run(out, gate, recurrence, parameters);
  }

  void experts(Rows out, Rows in, Rows scores, const Experts& experts) override {
    mixer_.run(out, in, scores, experts);
  }

 private:
  void each_row(Rows rows, const auto& task) { pool_.run_batched(rows.count, rows.width, task); }

  ThreadPool pool_;
  Multiplier multiplier_{pool_};
  ExpertMixer mixer_{pool_, multiplier_};
  Attention attention_{pool_};
  DeltaNet delta_net_{pool_};
  std::vector<const float*> inputs_;
};
}  // namespace
}  // namespace kernels::cpu

namespace kernels {
std::unique_ptr<Kernels> make_cpu_kernels(std::size_t threads) { return std::make_unique<cpu::CpuKernels>(threads); }
}  // namespace kernels
