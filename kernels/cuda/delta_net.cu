// The gated delta net: the convolution for all tokens at once, then the recurrence, then the norm and the gate.
#include <algorithm>
#include <vector>

#include "kernels/cuda/kernel.cuh"

namespace kernels::cuda {
namespace {
// What changes from step to step.
struct Stretch {
  const float* state;
  const float* const* inputs;
  const StateSave* saves;  // Ascending.
  int input_count;
  int save_count;
};

struct Net {
  const Stretch* stretch;
  DeltaNetShape shape;
  float* mixed;  // For each input: q, k and v after the convolution, then each value head's decay and β.
  std::size_t mixed_stride;

  // The convolution's input at `token`, which may lie in the state's history.
  DEVICE float input(int token, std::size_t channel) const {
    if (token >= 0) return stretch->inputs[token][channel];
    if (!stretch->state) return 0;
    return stretch->state[shape.matrix_floats() + (shape.conv_taps - 1 + token) * shape.channels() + channel];
  }
};

// A warp for each head of q, k and v. Replayed tokens wrap around the grid, whose size does not depend on them.
struct Convolve {
  static constexpr const char* name = "convolve";
  static constexpr int block_threads = warp_size;
  Net net;
  const float* taps;
  const float* decay_rate;
  const float* decay_bias;
  Float epsilon;

  DEVICE void operator()() const {
    for (int token = static_cast<int>(blockIdx.y); token < net.stretch->input_count;
         token += static_cast<int>(gridDim.y))
      mix(token);
  }

  DEVICE void mix(int token) const {
    const DeltaNetShape& shape = net.shape;
    const std::size_t head = blockIdx.x;
    const int tap_count = static_cast<int>(shape.conv_taps);
    float* out = net.mixed + token * net.mixed_stride;
    float squares = 0;
    for (std::size_t c = head * shape.head_size + lane(); c < (head + 1) * shape.head_size; c += warp_size) {
      float sum = 0;
      for (int tap = 0; tap < tap_count; ++tap)
        sum += taps[tap * shape.channels() + c] * net.input(token + tap + 1 - tap_count, c);
      out[c] = sum = silu_of(sum);
      squares += sum * sum;
    }
    if (head < 2 * shape.key_heads) {
      const float factor = rsqrtf((across_lanes(squares, Plus()) + epsilon) *
                                  static_cast<float>(head < shape.key_heads ? shape.head_size : 1));
      for (std::size_t c = head * shape.head_size + lane(); c < (head + 1) * shape.head_size; c += warp_size)
        out[c] *= factor;
    } else if (lane() == 0) {
      const std::size_t value_head = head - 2 * shape.key_heads;
      const float a = net.input(token, shape.channels() + value_head) + decay_bias[value_head];
      out[shape.channels() + 2 * value_head] = expf(decay_rate[value_head] * (a > 20 ? a : log1pf(expf(a))));
      out[shape.channels() + 2 * value_head + 1] =
          sigmoid_of(net.input(token, shape.channels() + shape.value_heads + value_head));
    }
  }
};

DEVICE float dot(float4 a, float4 b) { return a.x * b.x + a.y * b.y + a.z * b.z + a.w * b.w; }

// S is held as [value][key], and its rows are independent: eight lanes keep one in registers for the whole stretch.
struct Recur {
  static constexpr const char* name = "recur";
  static constexpr int block_threads = 128;
  static constexpr int team = 8;
  static constexpr int quads = largest_delta_net_head / 4 / team;
  Net net;
  Rows out;

  DEVICE void operator()() const {
    const Stretch stretch = *net.stretch;
    const auto row = static_cast<int>(thread_in_grid() / team);
    const std::size_t in_state = row * net.shape.head_size;
    float4 s[quads];
    load(s, stretch.state ? stretch.state + in_state : nullptr);
    int token = 0;
    for (int i = 0; i <= stretch.save_count; ++i) {
      const int until = i < stretch.save_count ? static_cast<int>(stretch.saves[i].after_inputs) : stretch.input_count;
      for (; token < until; ++token) step(s, row, token, token - (stretch.input_count - static_cast<int>(out.count)));
      if (i == stretch.save_count) break;
#pragma unroll
      for (int q = 0; q < quads; ++q) {
        if (has(q)) reinterpret_cast<float4*>(stretch.saves[i].state + in_state)[quad(q)] = s[q];
      }
    }
    // A save over the starting state comes last, and moves that history forwards in place.
    for (int in_place = 0; in_place < 2; ++in_place) {
      for (int i = 0; i < stretch.save_count; ++i) {
        if ((stretch.saves[i].state == stretch.state ? 1 : 0) == in_place) save_history(stretch.saves[i]);
      }
    }
  }

  DEVICE static int quad(int q) { return q * team + lane() % team; }
  DEVICE bool has(int q) const { return 4 * quad(q) < static_cast<int>(net.shape.head_size); }
  DEVICE void load(float4 (&to)[quads], const float* from) const {
#pragma unroll
    for (int q = 0; q < quads; ++q)
      to[q] = from && has(q) ? reinterpret_cast<const float4*>(from)[quad(q)] : make_float4(0, 0, 0, 0);
  }

  // S ← e^g·S;  u = β·(v − Sᵀk);  S ← S + k uᵀ;  o = Sᵀq
  DEVICE void step(float4 (&s)[quads], int row, int token, int out_row) const {
    const int size = static_cast<int>(net.shape.head_size);
    const int key_heads = static_cast<int>(net.shape.key_heads);
    const int head = row / size;
    const float* mixed = net.mixed + token * net.mixed_stride;
    float4 query[quads];
    float4 key[quads];
    load(query, mixed + head % key_heads * size);
    load(key, mixed + (key_heads + head % key_heads) * size);
    const float value = mixed[2 * key_heads * size + row];
    const float2 gates = reinterpret_cast<const float2*>(mixed + net.shape.channels())[head];

    float known = 0;
#pragma unroll
    for (int q = 0; q < quads; ++q) known += dot(s[q], key[q]);
    const float decay = gates.x;
    const float u = gates.y * (value - decay * across_lanes(known, Plus(), team));
    float o = 0;
#pragma unroll
    for (int q = 0; q < quads; ++q) {
      s[q] = make_float4(decay * s[q].x + key[q].x * u, decay * s[q].y + key[q].y * u, decay * s[q].z + key[q].z * u,
                         decay * s[q].w + key[q].w * u);
      o += dot(s[q], query[q]);
    }
    if (out_row < 0) return;
    o = across_lanes(o, Plus(), team);
    if (lane() % team == 0) out[out_row][row] = o;
  }

  DEVICE void save_history(const StateSave& save) const {
    const int kept = static_cast<int>(net.shape.conv_taps) - 1;
    for (std::size_t c = thread_in_grid(); c < net.shape.channels(); c += threads_in_grid()) {
      for (int i = 0; i < kept; ++i) {
        save.state[net.shape.matrix_floats() + i * net.shape.channels() + c] =
            net.input(static_cast<int>(save.after_inputs) - kept + i, c);
      }
    }
  }
};

// A warp for each head.
struct GatedNorm {
  static constexpr const char* name = "gated_norm";
  static constexpr int block_threads = warp_size;
  Heads out;
  Heads gate;
  const float* gamma;
  Float epsilon;

  DEVICE void operator()() const {
    float* x = out.at(blockIdx.x, blockIdx.y);
    const float* z = gate.at(blockIdx.x, blockIdx.y);
    const float factor = inverse_rms(x, static_cast<int>(out.size), epsilon);
    for (unsigned i = lane(); i < out.size; i += warp_size) x[i] *= factor * gamma[i] * silu_of(z[i]);
  }
};
}  // namespace

void delta_net(Device& device, Rows out, Rows gate, const Recurrence& recurrence,
               const DeltaNetParameters& parameters) {
  const DeltaNetShape& shape = parameters.shape;
  std::vector<StateSave> saves(recurrence.saves.begin(), recurrence.saves.end());
  std::ranges::sort(saves, {}, &StateSave::after_inputs);
  const Stretch stretch{recurrence.state, device.queue.pass_list(recurrence.inputs),
                        device.queue.pass_list(std::span<const StateSave>(saves)),
                        static_cast<int>(recurrence.inputs.size()), static_cast<int>(saves.size())};
  const std::size_t stride = round_up(shape.input_width(), 4);
  const Net net{device.queue.pass_one(stretch), shape, device.scratch.take<float>(recurrence.inputs.size() * stride),
                stride};

  launch(device,
         Convolve{net, parameters.conv.data(), parameters.decay_rate.data(), parameters.decay_bias.data(),
                  parameters.epsilon},
         {2 * shape.key_heads + shape.value_heads, std::max<std::size_t>(out.count, 8)});
  static_assert(head_size_step * Recur::team % Recur::block_threads == 0);
  launch(device, Recur{net, out}, {shape.value_width() * Recur::team / Recur::block_threads});
  launch(device,
         GatedNorm{{out, shape.value_heads, shape.head_size},
                   {gate, shape.value_heads, shape.head_size},
                   parameters.norm.data(),
                   parameters.epsilon},
         {out.count, shape.value_heads});
}
}  // namespace kernels::cuda
