#include "kernels/cpu/delta_net.h"

#include <hwy/cache_control.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "kernels/activation.h"
#include "kernels/cpu/scratch.h"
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

// The convolution and its SiLU for one head's channels, from the one numbered `first`.
HWY_INLINE void convolve(float* out, const float* const* window, const DeltaNetParameters& p, std::size_t first) {
  const std::size_t channels = p.shape.channels();
  for (std::size_t c = first; c < first + p.shape.head_size; c += lane_count, out += lane_count) {
    Floats sum = splat(0);
    for (std::size_t tap = 0; tap < p.shape.conv_taps; ++tap) {
      sum = hn::MulAdd(load(&p.conv[tap * channels + c]), load(window[tap] + c), sum);
    }
    store(out, silu_of(sum));
  }
}

HWY_INLINE void normalise(float* x, std::size_t size, float epsilon, float scale) {
  const Floats factor = splat(1 / std::sqrt((sum_of_squares(x, size) + epsilon) * scale));
  for (std::size_t i = 0; i < size; i += lane_count) store(x + i, load(x + i) * factor);
}

// From a token's input and those before it. `room` holds the three vectors.
HWY_INLINE Step step_of(float* room, const float* const* window, const DeltaNetParameters& p, std::size_t head) {
  const DeltaNetShape& shape = p.shape;
  const std::size_t size = shape.head_size;
  const std::array<std::size_t, 3> channels = channels_of(shape, head);
  for (std::size_t i = 0; i < channels.size(); ++i) convolve(room + i * size, window, p, channels[i]);
  normalise(room, size, p.epsilon, static_cast<float>(size));
  normalise(room + size, size, p.epsilon, 1);
  const float* a = window[shape.conv_taps - 1] + shape.channels();
  return {room, room + size, room + 2 * size, std::exp(p.decay_rate[head] * softplus(a[head] + p.decay_bias[head])),
          sigmoid(a[shape.value_heads + head])};
}

// Columns of S never meet, so the state is held in strips of columns, and a strip stays in the first-level cache while
// a run of tokens passes over it.
template <std::size_t Width>
void recur_strips(Rows out, const float* const* window, const Recurrence& recurrence, const DeltaNetParameters& p,
                  std::size_t head) {
  constexpr std::size_t run_tokens = 32;
  const std::size_t size = p.shape.head_size;
  const std::size_t count = recurrence.inputs.size();
  const std::size_t replayed = count - out.count;
  const std::size_t offset = head * size * size;
  thread_local Scratch<float> scratch;
  float* const working = scratch.reserve(size * size + run_tokens * 3 * size);
  if (!recurrence.state) std::fill_n(working, size * size, 0.0F);
  const float* const start = recurrence.state ? recurrence.state + offset : working;
  for (const StateSave& save : recurrence.saves) {
    if (save.after_inputs == 0 && save.state + offset != start) std::copy_n(start, size * size, save.state + offset);
  }
  Step steps[run_tokens];
  for (std::size_t first = 0; first < count; first += run_tokens) {
    const std::size_t end = std::min(first + run_tokens, count);
    for (std::size_t t = first; t < end; ++t)
      steps[t - first] = step_of(working + (size + 3 * (t - first)) * size, window + t, p, head);
    for (std::size_t column = 0; column < size; column += Width) {
      float* const strip = working + column * size;
      for (std::size_t t = first; t < end; ++t) {
        // The next run's inputs lie far apart, where the processor would not look for them.
        for (const std::size_t channel : channels_of(p.shape, head)) {
          const float* later = recurrence.inputs[std::min(t + run_tokens, count - 1)] + channel + column;
          for (std::size_t i = 0; i < Width; i += 16) hwy::Prefetch(later + i);
        }
        Step step = steps[t - first];
        step.v += column;
        advance<Width>(t < replayed ? nullptr : out[t - replayed] + head * size + column, strip,
                       t == 0 ? start + column * size : strip, step, size);
        for (const StateSave& save : recurrence.saves) {
          if (save.after_inputs == t + 1) std::copy_n(strip, size * Width, save.state + offset + column * size);
        }
      }
    }
  }
}
}  // namespace

void recur(Rows out, const float* const* window, const Recurrence& recurrence, const DeltaNetParameters& p,
           std::size_t head) {
  const auto strips = p.shape.head_size % 32 == 0 ? recur_strips<32> : recur_strips<head_size_step>;
  strips(out, window, recurrence, p, head);
}
}  // namespace kernels::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace kernels::cpu {
HWY_EXPORT(recur);

namespace {
// Saves the convolution's last inputs for one head's channels. The window may begin in the state that is overwritten,
// so that save comes last, and moves its rows towards the front.
void save_history(std::span<const float* const> window, const Recurrence& recurrence, const DeltaNetShape& shape,
                  std::size_t first_channel) {
  for (const bool overwrites : {false, true}) {
    for (const StateSave& save : recurrence.saves) {
      if ((save.state == recurrence.state) != overwrites) continue;
      for (std::size_t i = 0; i + 1 < shape.conv_taps; ++i) {
        std::memmove(save.state + shape.matrix_floats() + i * shape.channels() + first_channel,
                     window[save.after_inputs + i] + first_channel, shape.head_size * sizeof(float));
      }
    }
  }
}
}  // namespace

// A value head does all its own work, even the convolution of the q and k that it shares, so there is one barrier.
void DeltaNet::run(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& p) {
  const DeltaNetShape& shape = p.shape;
  if (!recurrence.state) zeros_.resize(shape.channels());
  window_.clear();
  for (std::size_t i = 0; i + 1 < shape.conv_taps; ++i) {
    window_.push_back(recurrence.state ? recurrence.state + shape.matrix_floats() + i * shape.channels()
                                       : zeros_.data());
  }
  window_.insert(window_.end(), recurrence.inputs.begin(), recurrence.inputs.end());
  if (readers_.size() != shape.key_heads) readers_ = std::vector<std::atomic<std::size_t>>(shape.key_heads);
  std::ranges::for_each(readers_, [](std::atomic<std::size_t>& readers) { readers = 0; });
  for (std::size_t head = 0; head < shape.value_heads; ++head) ++readers_[head % shape.key_heads];

  pool_.run(shape.value_heads, [&](std::size_t head) {
    HWY_DYNAMIC_DISPATCH(recur)(out, window_.data(), recurrence, p, head);
    const auto [q, k, v] = channels_of(shape, head);
    save_history(window_, recurrence, shape, v);
    if (--readers_[head % shape.key_heads] == 0) {
      save_history(window_, recurrence, shape, q);
      save_history(window_, recurrence, shape, k);
    }
    for (std::size_t t = 0; t < out.count; ++t) {
      float* y = out[t] + head * shape.head_size;
      rms_norm(y, y, p.norm, p.epsilon);
      silu_times(y, gate[t] + head * shape.head_size, y, shape.head_size);
    }
  });
}
}  // namespace kernels::cpu
#endif
