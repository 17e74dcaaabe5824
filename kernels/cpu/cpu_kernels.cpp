#include "kernels/cpu/cpu_kernels.h"

#include <fmt/core.h>

#include <atomic>
#include <limits>
#include <new>

#include "kernels/activation.h"
#include "kernels/cpu/attention.h"
#include "kernels/cpu/delta_net.h"
#include "kernels/cpu/experts.h"
#include "kernels/cpu/instruction_set.h"
#include "kernels/cpu/kv_page.h"
#include "kernels/cpu/multiplier.h"
#include "kernels/cpu/vector_ops.h"
#include "kernels/kv_plane.h"

namespace kernels::cpu {
namespace {
// Raise it with any change to a summation order, a rounding or a layout: it keys the state that is saved on disk.
constexpr int numerics_version = 5;
// A row of repacked weights shares its cache lines with others, so gathering it costs about as much as using so many.
constexpr std::size_t gather_cost = 12;

class CpuKernels final : public BackEnd {
 public:
  CpuKernels(std::size_t threads, std::chrono::microseconds spin) : pool_(threads, spin) {}

  [[nodiscard]] std::string description() const override {
    return fmt::format("cpu ({}, {} thread{})", name_of(set_), pool_.size(), pool_.size() == 1 ? "" : "s");
  }
  [[nodiscard]] std::string numerics() const override {
    return fmt::format("cpu {} {}", name_of(set_), numerics_version);
  }

  void limit_memory(std::size_t bytes, std::function<bool()> free_some) override {
    most_bytes_ = bytes;
    free_some_ = std::move(free_some);
  }
  Memory allocate(std::size_t bytes) override {
    for (;;) {
      try {
        return allocate_within_limit(bytes);
      } catch (const std::bad_alloc&) {
        if (!free_some_ || !free_some_()) throw;
      }
    }
  }
  [[nodiscard]] std::size_t page_bytes(const KvShape& shape) const override { return kv_page_bytes(shape); }

  void copy(void* to, const void* from, std::size_t bytes) override {
    constexpr std::size_t piece_bytes = std::size_t{64} << 10;
    pool_.run_batched((bytes + piece_bytes - 1) / piece_bytes, piece_bytes / sizeof(float), [&](std::size_t piece) {
      const std::size_t at = piece * piece_bytes;
      HostKernels::copy(static_cast<std::byte*>(to) + at, static_cast<const std::byte*>(from) + at,
                        std::min(piece_bytes, bytes - at));
    });
  }

  void embed(Rows out, const Matrix& table, std::span<const std::int32_t> tokens) override {
    std::byte* const rows = gathered_.reserve(out.count * table.row_bytes());
    each_row(out, [&](std::size_t r) {
      std::byte* const row = rows + r * table.row_bytes();
      repacked_.copy_row(row, table, tokens[r]);
      decode({out[r], out.width}, table.type, row);
    });
  }

  void rms_norm(Rows out, Rows in, Vector gamma, float epsilon) override {
    each_row(out, [&](std::size_t r) { cpu::rms_norm(out[r], in[r], gamma, epsilon); });
  }

  void project(std::span<const Projection> projections, Rows in) override {
    multiplier_.start_batch();
    multiplier_.add_input(in);
    for (const Projection& p : projections) multiplier_.add_product(p.out, p.weights);
    multiplier_.run();
    for (const Projection& p : projections) {
      if (!p.bias.empty())
        each_row(p.out, [&](std::size_t r) { add_scaled(p.out[r], p.bias.data(), 1, p.bias.size()); });
    }
  }

  void project_some(Rows out, const Matrix& weights, std::span<const std::int32_t> outputs, Rows in) override {
    if (outputs.size() * gather_cost > weights.outputs) return BackEnd::project_some(out, weights, outputs, in);
    std::byte* const rows = gathered_.reserve(outputs.size() * weights.row_bytes());
    pool_.run_batched(outputs.size(), weights.inputs,
                      [&](std::size_t i) { repacked_.copy_row(rows + i * weights.row_bytes(), weights, outputs[i]); });
    const Rows results{gathered_outputs_.reserve(in.count * outputs.size()), in.count, outputs.size()};
    project({{{results, {weights.type, rows, outputs.size(), weights.inputs}}}}, in);
    for (std::size_t r = 0; r < in.count; ++r) {
      for (std::size_t i = 0; i < outputs.size(); ++i) out[r][outputs[i]] = results[r][i];
    }
  }

  void project_onto(Rows sum, const Projection& projection, Rows in, float factor) override {
    project({&projection, 1}, in);
    each_row(sum, [&](std::size_t r) { add_scaled(sum[r], projection.out[r], factor, sum.width); });
  }

  void scale(Rows rows, float factor) override {
    each_row(rows, [&](std::size_t r) { cpu::scale(rows[r], factor, rows.width); });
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
    const std::size_t first_page = first_position / page_tokens;
    const std::size_t pages = (end - 1) / page_tokens + 1 - first_page;
    const std::size_t floats_each = 8 * keys.size * std::min(keys.rows.count, page_tokens);
    pool_.run_batched(pages * keys.count, floats_each, [&](std::size_t task) {
      const std::size_t head = task % keys.count;
      const std::size_t start = (first_page + task / keys.count) * page_tokens;
      for (std::size_t p = std::max(start, first_position); p < std::min(start + page_tokens, end); ++p) {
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
    mix(out, in, route(scores, experts.used), experts);
  }

  // Three barriers for a few rows: the shared expert runs beside the router, and then beside the routed ones.
  void add_mixture(Rows stream, const MixtureRoom& room, const MixtureLayer& layer) override {
    if (!layer.shared) return BackEnd::add_mixture(stream, room, layer);
    const SharedExpert& shared = *layer.shared;
    const Rows scores = room.routing.columns(0, layer.router.outputs);
    const Rows weight = room.routing.columns(scores.width, 1);
    norm_and_project(
        {{{scores, layer.router}, {weight, shared.weight}, {room.gate, shared.gate}, {room.up, shared.up}}},
        room.normed, stream, layer.norm);
    silu_times(room.gate, room.up);
    // The normed rows have been read by the time that the last products are written.
    mixer_.run(room.update, room.normed, route(scores, layer.experts.used), layer.experts,
               {{room.normed, shared.down, room.gate}});
    each_row(stream, [&](std::size_t r) {
      add_scaled(stream[r], room.update[r], layer.factor, stream.width);
      add_scaled(stream[r], room.normed[r], sigmoid(weight[r][0]), stream.width);
    });
  }

  void mix(Rows out, Rows in, std::span<const Route> routes, const Experts& experts) override {
    mixer_.run(out, in, routes, experts);
  }

  void sample(std::span<Pick> picks, Rows logits, const SamplingRule& rule) override {
    each_row(logits, [&](std::size_t r) { picks[r] = pick_token({logits[r], logits.width}, rule, r); });
  }

  [[nodiscard]] bool can_repack(const Matrix& matrix) const override { return repacked_.suits(matrix); }
  bool repack_piece(const Matrix& matrix) override { return repacked_.add_piece(matrix); }
  [[nodiscard]] ThreadPool::Counts thread_counts() const override { return pool_.counts(); }

 private:
  std::span<const Route> route(Rows scores, std::size_t used) {
    routes_.resize(scores.count * used);
    pool_.run_batched(scores.count, 8 * scores.width, [&](std::size_t token) {
      choose_experts({&routes_[token * used], used}, {scores[token], scores.width});
    });
    return routes_;
  }

  Memory allocate_within_limit(std::size_t bytes) {
    if (held_bytes_ + bytes > most_bytes_) throw std::bad_alloc();
    std::byte* const memory = cpu::allocate(bytes).release();
    held_bytes_ += bytes;
    return {memory, [this, bytes](void* returned) {
              release(returned);
              held_bytes_ -= bytes;
            }};
  }

  void each_row(Rows rows, const auto& task) { pool_.run_batched(rows.count, rows.width, task); }

  std::atomic<std::size_t> held_bytes_ = 0;
  std::size_t most_bytes_ = std::numeric_limits<std::size_t>::max();
  std::function<bool()> free_some_;

  InstructionSet set_ = instruction_set();
  ThreadPool pool_;
  RepackedWeights repacked_{pool_};
  Multiplier multiplier_{pool_, repacked_};
  ExpertMixer mixer_{pool_, multiplier_};
  Attention attention_{pool_};
  DeltaNet delta_net_{pool_};
  Scratch<std::byte> gathered_;
  Scratch<float> gathered_outputs_;
  std::vector<Route> routes_;
};
}  // namespace

std::unique_ptr<BackEnd> make_back_end(std::size_t threads, std::chrono::microseconds spin) {
  return std::make_unique<CpuKernels>(threads, spin);
}
}  // namespace kernels::cpu

namespace kernels {
std::unique_ptr<Kernels> make_cpu_kernels(std::size_t threads) { return cpu::make_back_end(threads); }
}  // namespace kernels
