// Every op as its equation, one value at a time. Activations are never quantised and the KV cache is always f32.
#include <algorithm>
#include <cmath>
#include <new>
#include <numeric>
#include <vector>

#include "kernels/activation.h"
#include "kernels/host_kernels.h"
#include "kernels/routing.h"
#include "tests/reference/reference_kernels.h"

namespace kernels {
namespace {
using Floats = std::vector<float>;

float dot(const float* a, const float* b, std::size_t size) {
  double sum = 0;
  for (std::size_t i = 0; i < size; ++i) sum += double{a[i]} * b[i];
  return static_cast<float>(sum);
}

void normalize(float* out, const float* in, Vector gamma, float epsilon) {
  const float root = std::sqrt(dot(in, in, gamma.size()) / gamma.size() + epsilon);
  for (std::size_t i = 0; i < gamma.size(); ++i) out[i] = gamma[i] * in[i] / root;
}

Floats multiply(const Matrix& matrix, const float* in) {
  Floats out(matrix.outputs);
  Floats weights(matrix.inputs);
  for (std::size_t i = 0; i < out.size(); ++i) {
    decode(weights, matrix.type, matrix.row(i));
    out[i] = dot(weights.data(), in, weights.size());
  }
  return out;
}

// The key of one head at one position; its value follows it.
float* key_at(const KvLayer& cache, std::size_t position, std::size_t head) {
  auto* page = reinterpret_cast<float*>(cache.pages[position / page_tokens] + cache.offset);
  return page + (position % page_tokens * cache.shape.heads + head) * 2 * cache.shape.head_size;
}

// Shifts `input` into the history, and gives SiLU of the convolution with q and k normed.
Floats convolve(float* history, const float* input, const DeltaNetParameters& p) {
  const std::size_t channels = p.shape.channels();
  const std::size_t size = p.shape.head_size;
  Floats window(history, history + (p.shape.conv_taps - 1) * channels);
  window.insert(window.end(), input, input + channels);
  std::copy(window.begin() + channels, window.end(), history);

  Floats mixed(channels);
  for (std::size_t i = 0; i < window.size(); ++i) mixed[i % channels] += p.conv[i] * window[i];
  std::ranges::transform(mixed, mixed.begin(), silu);
  for (std::size_t head = 0; head < 2 * p.shape.key_heads; ++head) {
    float* x = &mixed[head * size];
    const float length = std::sqrt((dot(x, x, size) + p.epsilon) * (head < p.shape.key_heads ? size : 1));
    for (std::size_t i = 0; i < size; ++i) x[i] /= length;
  }
  return mixed;
}

// One token of the delta rule for one value head, whose S is held as [value][key].
Floats delta_rule(float* s, const Floats& mixed, const float* input, std::size_t head, const DeltaNetParameters& p) {
  const DeltaNetShape& shape = p.shape;
  const std::size_t size = shape.head_size;
  const float* q = &mixed[head % shape.key_heads * size];
  const float* k = q + shape.key_heads * size;
  const float* v = &mixed[(2 * shape.key_heads + head) * size];
  const float decay = std::exp(p.decay_rate[head] * softplus(input[shape.channels() + head] + p.decay_bias[head]));
  const float beta = sigmoid(input[shape.channels() + shape.value_heads + head]);
  Floats out(size);
  for (std::size_t j = 0; j < size; ++j, s += size) {
    for (std::size_t i = 0; i < size; ++i) s[i] *= decay;
    const float update = beta * (v[j] - dot(s, k, size));
    for (std::size_t i = 0; i < size; ++i) s[i] += k[i] * update;
    out[j] = dot(s, q, size);
  }
  return out;
}

class ReferenceKernels final : public HostKernels {
 public:
  [[nodiscard]] std::string description() const override { return "reference"; }
  [[nodiscard]] std::string numerics() const override { return "reference"; }
  Memory allocate(std::size_t bytes) override {
    return {static_cast<std::byte*>(::operator new(bytes)), [](void* memory) { ::operator delete(memory); }};
  }
  [[nodiscard]] std::size_t page_bytes(const KvShape& shape) const override {
    return page_tokens * shape.heads * 2 * shape.head_size * sizeof(float);
  }

  void embed(Rows out, const Matrix& table, std::span<const std::int32_t> tokens) override {
    for (std::size_t r = 0; r < out.count; ++r) decode({out[r], out.width}, table.type, table.row(tokens[r]));
  }

  void rms_norm(Rows out, Rows in, Vector gamma, float epsilon) override {
    for (std::size_t r = 0; r < out.count; ++r) normalize(out[r], in[r], gamma, epsilon);
  }

  void project(std::span<const Projection> projections, Rows in) override {
    for (const auto& [out, weights, bias] : projections) {
      for (std::size_t r = 0; r < in.count; ++r) {
        std::ranges::copy(multiply(weights, in[r]), out[r]);
        for (std::size_t i = 0; i < bias.size(); ++i) out[r][i] += bias[i];
      }
    }
  }

  void scale(Rows rows, float factor) override {
    each(rows, [&](std::size_t r, std::size_t i) { rows[r][i] *= factor; });
  }

  void add_to(Rows sum, Rows addend) override {
    each(sum, [&](std::size_t r, std::size_t i) { sum[r][i] += addend[r][i]; });
  }

  void add_gated(Rows sum, Rows addend, Rows gate) override {
    each(sum, [&](std::size_t r, std::size_t i) { sum[r][i] += sigmoid(gate[r][0]) * addend[r][i]; });
  }

  void silu_times(Rows gate, Rows up) override {
    each(gate, [&](std::size_t r, std::size_t i) { gate[r][i] = silu(gate[r][i]) * up[r][i]; });
  }

  void norm_and_rotate(Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs) override {
    const std::size_t half = angles.width / 2;
    each(heads, [&](std::size_t r, std::size_t head) {
      float* x = heads.at(r, head);
      if (!gamma.empty()) normalize(x, x, gamma, epsilon);
      for (std::size_t j = 0; j < half; ++j) {
        float& a = x[pairs == RotaryPairs::halves ? j : 2 * j];
        float& b = x[pairs == RotaryPairs::halves ? j + half : 2 * j + 1];
        const float cos = angles[r][j];
        const float sin = angles[r][half + j];
        std::tie(a, b) = std::pair(a * cos - b * sin, a * sin + b * cos);
      }
    });
  }

  void store_kv(const KvLayer& cache, Heads keys, Heads values, std::size_t first_position) override {
    each(keys, [&](std::size_t r, std::size_t head) {
      float* value = std::copy_n(keys.at(r, head), keys.size, key_at(cache, first_position + r, head));
      std::copy_n(values.at(r, head), values.size, value);
    });
  }

  void attend(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
              std::size_t first_position) override {
    const std::size_t size = queries.size;
    each(queries, [&](std::size_t r, std::size_t head) {
      const std::size_t kv_head = head / (queries.count / cache.shape.heads);
      std::vector<double> weights(first_position + r + 1);
      for (std::size_t t = 0; t < weights.size(); ++t) {
        weights[t] = dot(queries.at(r, head), key_at(cache, t, kv_head), size) / std::sqrt(size);
      }
      const double largest = std::ranges::max(weights);
      for (double& weight : weights) weight = std::exp(weight - largest);
      const double total = std::accumulate(weights.begin(), weights.end(), 0.0);
      for (std::size_t i = 0; i < size; ++i) {
        double sum = 0;
        for (std::size_t t = 0; t < weights.size(); ++t) sum += weights[t] * key_at(cache, t, kv_head)[size + i];
        out.at(r, head)[i] = static_cast<float>(sum / total) * (gates ? sigmoid(gates->at(r, head)[i]) : 1);
      }
    });
  }

  void delta_net(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& p) override {
    const std::size_t size = p.shape.head_size;
    const std::size_t replayed = recurrence.inputs.size() - out.count;
    Floats state(p.shape.state_floats());
    if (recurrence.state) std::copy_n(recurrence.state, state.size(), state.begin());
    for (std::size_t t = 0;; ++t) {
      for (const StateSave& save : recurrence.saves) {
        if (save.after_inputs == t) std::ranges::copy(state, save.state);
      }
      if (t == recurrence.inputs.size()) break;
      const Floats mixed = convolve(state.data() + p.shape.matrix_floats(), recurrence.inputs[t], p);
      for (std::size_t head = 0; head < p.shape.value_heads; ++head) {
        const Floats o = delta_rule(&state[head * size * size], mixed, recurrence.inputs[t], head, p);
        if (t < replayed) continue;
        float* y = out[t - replayed] + head * size;
        normalize(y, o.data(), p.norm, p.epsilon);
        for (std::size_t i = 0; i < size; ++i) y[i] *= silu(gate[t - replayed][head * size + i]);
      }
    }
  }

  void experts(Rows out, Rows in, Rows scores, const Experts& experts) override {
    std::vector<Route> routes(experts.used);
    for (std::size_t r = 0; r < in.count; ++r) {
      choose_experts(routes, {scores[r], scores.width});
      std::fill_n(out[r], out.width, 0.0F);
      for (const auto& [expert, weight] : routes) {
        Floats hidden = multiply(experts.gate[expert], in[r]);
        const Floats up = multiply(experts.up[expert], in[r]);
        for (std::size_t i = 0; i < up.size(); ++i) hidden[i] = silu(hidden[i]) * up[i];
        const Floats down = multiply(experts.down[expert], hidden.data());
        for (std::size_t i = 0; i < down.size(); ++i) out[r][i] += weight * down[i];
      }
    }
  }

 private:
  static void each(Rows rows, auto visit) {
    for (std::size_t i = 0; i < rows.count * rows.width; ++i) visit(i / rows.width, i % rows.width);
  }
  static void each(Heads heads, auto visit) {
    for (std::size_t i = 0; i < heads.rows.count * heads.count; ++i) visit(i / heads.count, i % heads.count);
  }
};
}  // namespace

std::unique_ptr<Kernels> make_reference_kernels() { return std::make_unique<ReferenceKernels>(); }
}  // namespace kernels
