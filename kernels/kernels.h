// The ops that a forward pass is written in. A back end implements them; none knows which model it serves.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "kernels/kv_type.h"
#include "kernels/sampling.h"
#include "kernels/tensors.h"

namespace kernels {
// Head sizes, of attention and of the delta net, are multiples of this.
inline constexpr std::size_t head_size_step = 16;
// A page holds the keys and values of this many positions, starting at a multiple of it.
inline constexpr std::size_t page_tokens = 64;

using Memory = std::unique_ptr<std::byte, std::function<void(void*)>>;

// The back end has failed for good, and what it held is lost. The message is the cause alone.
class DeviceError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// How much work suits a back end at a time: enough to be efficient, and little enough for a key to get in between.
struct BatchLimits {
  std::size_t chunk_rows = 512;                         // Enough for each of 256 experts to get a worthwhile tile.
  std::size_t attention_multiply_adds = 4'000'000'000;  // Some 50 ms on two cores.
};

struct Projection {
  Rows out;
  Matrix weights;
  Vector bias;  // May be empty.
};

struct Norm {
  Vector gamma;
  float epsilon = 0;
};

// Which two values of a head turn together: j and j + n/2, or 2j and 2j + 1.
enum class RotaryPairs { halves, neighbours };

struct KvShape {
  KvType type = KvType::f16;
  std::size_t heads = 0;
  std::size_t head_size = 0;
};

// One layer's keys and values for one sequence. The layout inside a page is the back end's own; all zeros is valid.
struct KvLayer {
  KvShape shape;
  std::span<std::byte* const> pages;
  std::size_t offset = 0;  // Of this layer within each page, in bytes.
};

struct DeltaNetShape {
  std::size_t key_heads = 0;
  std::size_t value_heads = 0;  // Value head j reads key head j mod `key_heads`.
  std::size_t head_size = 0;
  std::size_t conv_taps = 0;

  [[nodiscard]] constexpr std::size_t value_width() const { return value_heads * head_size; }
  [[nodiscard]] constexpr std::size_t channels() const { return 2 * key_heads * head_size + value_width(); }
  // An input row is [q ; k ; v ; a ; b], before the convolution: all that it takes to replay a token.
  [[nodiscard]] constexpr std::size_t input_width() const { return channels() + 2 * value_heads; }
  [[nodiscard]] constexpr std::size_t matrix_floats() const { return value_width() * head_size; }
  // The matrices S, in the back end's own layout, then the convolution's last inputs.
  [[nodiscard]] constexpr std::size_t state_floats() const { return matrix_floats() + (conv_taps - 1) * channels(); }
};

struct DeltaNetParameters {
  DeltaNetShape shape;
  Vector conv;        // [tap][channel]; the last tap meets the newest input.
  Vector decay_rate;  // A < 0, for each value head.
  Vector decay_bias;
  Vector norm;
  float epsilon = 0;
};

struct StateSave {
  std::size_t after_inputs;
  float* state;
};

// A stretch of the recurrence: where it starts, what it reads, and which of its states are kept.
struct Recurrence {
  const float* state = nullptr;  // Null at the start of a text. A save may overwrite it.
  std::span<const float* const> inputs;
  std::span<const StateSave> saves;
};

// Row i of `rows` is to be copied to `to[i] + offset`.
struct Log {
  std::span<float* const> to;
  std::size_t offset = 0;
  Rows rows;
};

struct Experts {
  MatrixStack gate;
  MatrixStack up;
  MatrixStack down;
  std::size_t used = 0;  // For each token.

  [[nodiscard]] std::size_t bytes_each() const {
    return gate.first.bytes().size() + up.first.bytes().size() + down.first.bytes().size();
  }
};

// The expert that every token meets.
struct SharedExpert {
  Matrix gate, up, down;
  Matrix weight;  // One output, whose sigmoid scales the expert's.
};

struct MixtureLayer {
  Norm norm;
  Matrix router;
  Experts experts;
  std::optional<SharedExpert> shared;
  float factor = 1;  // For the routed experts' sum.
};

struct MixtureRoom {
  Rows normed, update;
  Rows routing;   // A score for each expert, and one value more.
  Rows gate, up;  // Of the shared expert.
};

// Outputs come first. Used by one thread at a time. Ops take effect in order, but may not have run when they return.
// Rows, pages and states lie in memory from `allocate`, which only ops may touch; weights and lists are the host's.
//
// The contract that the prefix cache and drafting rest on: an output row depends only on that row's own inputs (and,
// for `attend` and `delta_net`, on the tokens before it), never on the other rows of the batch, on how a text was cut
// into batches, or on the number of threads. On the CPU this holds to the bit, and on a GPU up to rounding.
//
// No op hides a NaN, as rounding to integers, a maximum or a clamp would. A damaged weight so reaches `sample`, and
// ends the job instead of changing its text. Adding x · 0 passes one on and changes no other result.
class Kernels {
 public:
  virtual ~Kernels() = default;

  [[nodiscard]] virtual std::string description() const = 0;
  // Two back ends with the same string give the same bits and lay out pages and states alike.
  [[nodiscard]] virtual std::string numerics() const = 0;

  [[nodiscard]] virtual BatchLimits batch_limits() const { return {}; }

  // Uninitialised. Any thread may release it. Throws std::bad_alloc.
  [[nodiscard]] virtual Memory allocate(std::size_t bytes) = 0;
  // Of one layer within a page.
  [[nodiscard]] virtual std::size_t page_bytes(const KvShape& shape) const = 0;

  // Sizes and addresses are multiples of four bytes.
  virtual void clear(void* to, std::size_t bytes) = 0;
  virtual void copy(void* to, const void* from, std::size_t bytes) = 0;
  // Row i goes to `to[i] + offset`.
  virtual void scatter(std::span<float* const> to, std::size_t offset, Rows from) = 0;
  virtual void upload(void* to, std::span<const std::byte> host) = 0;
  // Waits for every op so far.
  virtual void finish() = 0;
  // Any thread may call it, for memory whose last writing op has finished.
  virtual void download(std::span<std::byte> host, const void* from) const = 0;

  virtual void embed(Rows out, const Matrix& table, std::span<const std::int32_t> tokens) = 0;
  // γ ⊙ x / √(mean(x²) + ε)
  virtual void rms_norm(Rows out, Rows in, Vector gamma, float epsilon) = 0;
  // W·x + b, for several matrices over one input.
  virtual void project(std::span<const Projection> projections, Rows in) = 0;
  virtual void scale(Rows rows, float factor) = 0;
  virtual void add_to(Rows sum, Rows addend) = 0;
  // sum += σ(gate) · addend, with one gate for each row.
  virtual void add_gated(Rows sum, Rows addend, Rows gate) = 0;
  // gate ← SiLU(gate) ⊙ up
  virtual void silu_times(Rows gate, Rows up) = 0;

  // In place: RMSNorm of each head, unless `gamma` is empty, then RoPE. A row of `angles` is [cosines ; sines].
  virtual void norm_and_rotate(Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs) = 0;
  virtual void store_kv(const KvLayer& cache, Heads keys, Heads values, std::size_t first_position) = 0;
  // Causal softmax attention, times σ(gates). It reads every key and value from the cache, the batch's own too.
  virtual void attend(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
                      std::size_t first_position) = 0;

  // Convolution, gated delta rule, then RMSNorm(o) ⊙ SiLU(gate). `out` and `gate` match the last of the inputs; the
  // inputs before those are only replayed.
  virtual void delta_net(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters) = 0;

  // Σ π_e · W_down(SiLU(W_gate·x) ⊙ W_up·x) over the experts with the largest scores, π being their softmax.
  virtual void experts(Rows out, Rows in, Rows scores, const Experts& experts) = 0;

  // Picks a token for each row, and may overwrite the logits. Waits for the result.
  virtual void sample(std::span<Pick> picks, Rows logits, const SamplingRule& rule) = 0;

  // The rest are written in the ops above. A back end may do each with less work, and may leave room unused.

  // `normed` is room.
  virtual void norm_and_project(std::span<const Projection> projections, Rows normed, Rows in, const Norm& norm);
  // W·x, of which only the listed outputs need be set.
  virtual void project_some(Rows out, const Matrix& weights, std::span<const std::int32_t> outputs, Rows in);
  // sum += factor · (W·x + b). The projection's output is room.
  virtual void project_onto(Rows sum, const Projection& projection, Rows in, float factor);
  virtual void delta_net_and_log(Rows out, Rows gate, const Recurrence& recurrence,
                                 const DeltaNetParameters& parameters, const Log& log);
  // x += factor · Σ π_e · FFN_e(N(x)) + σ(w·N(x)) · FFN_shared(N(x))
  virtual void add_mixture(Rows stream, const MixtureRoom& room, const MixtureLayer& layer);

  // A guess is a greedy pick for one row that nobody waits for. It lies in memory from `allocate_guesses`, where the
  // host may read it once a later op has waited.
  [[nodiscard]] virtual bool guesses_at_once() const { return false; }  // If so, without that wait.
  [[nodiscard]] virtual Memory allocate_guesses(std::size_t count) { return allocate(count * sizeof(Pick)); }
  virtual void guess(Pick& pick, Rows logits) { sample({&pick, 1}, logits, {}); }
  virtual void embed_guesses(Rows out, const Matrix& table, std::span<const Pick> guesses);
};

// SIMD and threads; the instruction set is chosen here, at run time.
[[nodiscard]] std::unique_ptr<Kernels> make_cpu_kernels(std::size_t threads);
}  // namespace kernels
