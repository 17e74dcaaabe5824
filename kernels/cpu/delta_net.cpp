#include "kernels/cpu/delta_net.h"

#include <algorithm>
#include <cmath>

#include "kernels/activation.h"
#include "kernels/cpu/vector_ops.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "kernels/cpu/delta_net.cpp"
#include <hwy/foreach_target.h>

#include "kernels/cpu/simd-inl.h"

HWY_BEFORE_NAMESPACE();
namespace kernels::cpu::HWY_NAMESPACE {
namespace {
// What one value head reads of one token.
struct Step {
  const float* q;
  const float* k;
  const float* v;
  float decay;
  float beta;
};

// S ← e^g·S;  u = β·(v − Sᵀk);  S ← S + k uᵀ;  o = Sᵀq, for `Width` columns of S.
template <std::size_t Width>
HWY_INLINE void advance(float* out, float* next, const float* s, const Step step, std::size_t size) {
  constexpr std::size_t vectors = Width / lane_count;
  // Even and odd keys are summed apart, which hides the latency of a multiply-add.
  Floats recalled[2 * vectors];
#pragma GCC unroll 16
  for (Floats& sum : recalled) sum = splat(0);
  for (std::size_t i = 0; i < size; i += 2) {
#pragma GCC unroll 16
    for (std::size_t n = 0; n < 2 * vectors; ++n) {
      recalled[n] = hn::MulAdd(load(s + i * Width + n * lane_count), splat(step.k[i + n / vectors]), recalled[n]);
    }
  }
  const Floats decay = splat(step.decay);
  Floats update[vectors];
  Floats result[vectors];
#pragma GCC unroll 8
  for (std::size_t n = 0; n < vectors; ++n) {
    update[n] = splat(step.beta) * (load(step.v + n * lane_count) - decay * (recalled[n] + recalled[vectors + n]));
    result[n] = splat(0);
  }
  for (std::size_t i = 0; i < size; ++i) {
    const Floats k = splat(step.k[i]);
    const Floats q = splat(step.q[i]);
#pragma GCC unroll 8
    for (std::size_t n = 0; n < vectors; ++n) {
      const Floats row = hn::MulAdd(k, update[n], decay * load(s + i * Width + n * lane_count));
      store(next + i * Width + n * lane_count, row);
      result[n] = hn::MulAdd(q, row, result[n]);
    }
  }
  if (!out) return;
#pragma GCC unroll 8
  for (std::size_t n = 0; n < vectors; ++n) store(out + n * lane_count, result[n]);
}

// Columns of S never meet, so the state is held in strips of columns, and a strip stays in the first-level cache while
// every token passes over it.
template <std::size_t Width>
void recur_strips(Rows out, Rows mixed, const Recurrence& recurrence, const DeltaNetShape& shape, std::size_t head) {
  const std::size_t size = shape.head_size;
  const std::size_t replayed = mixed.count - out.count;
  thread_local Scratch<float> scratch;
  float* working = scratch.reserve(size * Width);
  for (std::size_t column = head * size; column < (head + 1) * size; column += Width) {
    const std::size_t offset = column * size;
    if (!recurrence.state) std::fill_n(working, size * Width, 0.0F);
    const float* s = recurrence.state ? recurrence.state + offset : working;
    for (std::size_t t = 0;; ++t, s = working) {
      for (const StateSave& save : recurrence.saves) {
        if (save.after_inputs == t && save.state + offset != s) std::copy_n(s, size * Width, save.state + offset);
      }
      if (t == mixed.count) break;
      const float* q = mixed[t] + head % shape.key_heads * size;
      const float* gates = mixed[t] + shape.channels() + head;
      const Step step{q, q + shape.key_heads * size, mixed[t] + 2 * shape.key_heads * size + column, gates[0],
                      gates[shape.value_heads]};
      advance<Width>(t < replayed ? nullptr : out[t - replayed] + column, working, s, step, size);
    }
  }
}
}  // namespace

// One token's [q ; k ; v ; e^g ; β], from its input and those before it.
void mix(float* out, const float* const* window, const DeltaNetParameters& p) {
  const DeltaNetShape& shape = p.shape;
  const std::size_t channels = shape.channels();
  for (std::size_t c = 0; c < channels; c += lane_count) {
    Floats sum = splat(0);
    for (std::size_t tap = 0; tap < shape.conv_taps; ++tap) {
      sum = hn::MulAdd(load(&p.conv[tap * channels + c]), load(window[tap] + c), sum);
    }
    store(out + c, silu_of(sum));
  }
  for (std::size_t head = 0; head < 2 * shape.key_heads; ++head) {
    float* x = out + head * shape.head_size;
    const float query_scale = head < shape.key_heads ? static_cast<float>(shape.head_size) : 1;
    const Floats factor = splat(1 / std::sqrt((sum_of_squares(x, shape.head_size) + p.epsilon) * query_scale));
    for (std::size_t i = 0; i < shape.head_size; i += lane_count) store(x + i, load(x + i) * factor);
  }
  const float* a = window[shape.conv_taps - 1] + channels;
  for (std::size_t head = 0; head < shape.value_heads; ++head) {
    out[channels + head] = std::exp(p.decay_rate[head] * softplus(a[head] + p.decay_bias[head]));
    out[channels + shape.value_heads + head] = sigmoid(a[shape.value_heads + head]);
  }
}

void recur(Rows out, Rows mixed, const Recurrence& recurrence, const DeltaNetShape& shape, std::size_t head) {
  const auto strips = shape.head_size % 32 == 0 ? recur_strips<32> : recur_strips<head_size_step>;
  strips(out, mixed, recurrence, shape, head);
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(mix);
HWY_EXPORT(recur);

void DeltaNet::run(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& p) {
  const DeltaNetShape& shape = p.shape;
  const std::size_t channels = shape.channels();
  const std::size_t kept = shape.conv_taps - 1;
  const std::size_t count = recurrence.inputs.size();

  // A copy, since a save may overwrite the state.
  float* history = history_.reserve(kept * channels);
  if (recurrence.state) {
    std::copy_n(recurrence.state + shape.matrix_floats(), kept * channels, history);
  } else {
    std::fill_n(history, kept * channels, 0.0F);
  }
  window_.clear();
  for (std::size_t i = 0; i < kept; ++i) window_.push_back(history + i * channels);
  window_.insert(window_.end(), recurrence.inputs.begin(), recurrence.inputs.end());
  for (const StateSave& save : recurrence.saves) {
    for (std::size_t i = 0; i < kept; ++i) {
      std::copy_n(window_[save.after_inputs + i], channels, save.state + shape.matrix_floats() + i * channels);
    }
  }

  const Rows mixed{mixed_.reserve(count * shape.input_width()), count, shape.input_width()};
  pool_.run_batched(count, 4 * channels, [&](std::size_t t) { HWY_DYNAMIC_DISPATCH(mix)(mixed[t], &window_[t], p); });
  pool_.run(shape.value_heads, [&](std::size_t head) {
    HWY_DYNAMIC_DISPATCH(recur)(out, mixed, recurrence, shape, head);
    for (std::size_t t = 0; t < out.count; ++t) {
      float* y = out[t] + head * shape.head_size;
      rms_norm(y, y, p.norm, p.epsilon);
      silu_times(y, gate[t] + head * shape.head_size, y, shape.head_size);
    }
  });
}
}  // namespace kernels::cpu
#endif
