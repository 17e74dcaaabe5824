// Copies, norms, RoPE and the ops that work value by value.
#include <algorithm>

#include "kernels/cuda/kernel.cuh"

namespace kernels::cuda {
namespace {
// A grid for kernels whose blocks share out a row, and whose y is the row. Tall batches wrap around.
Grid across_rows(Rows rows, std::size_t threads) {
  return {std::min<std::size_t>(pieces_of(rows.width, 4 * threads), 8192), std::min<std::size_t>(rows.count, 32768)};
}

template <class Visit>
DEVICE void each_value(const Rows& rows, Visit visit) {
  for (std::size_t r = blockIdx.y; r < rows.count; r += gridDim.y) {
    for (std::size_t i = thread_in_grid(); i < rows.width; i += threads_in_grid()) visit(r, i);
  }
}

struct Copy {
  static constexpr const char* name = "copy";
  static constexpr int block_threads = 128;
  struct Places {
    Rows to;
    Rows from;
    float* const* rows;  // If there are any, they stand for `to`'s.
    std::size_t offset;
  };
  const Places* places;

  DEVICE void operator()() const {
    const Places p = *places;
    const auto addresses = reinterpret_cast<std::uintptr_t>(p.to.data) | reinterpret_cast<std::uintptr_t>(p.from.data);
    if (!p.rows && p.from.count == 1 && p.from.width % 4 == 0 && addresses % sizeof(float4) == 0) {
      for (std::size_t i = thread_in_grid(); i < p.from.width / 4; i += threads_in_grid()) {
        reinterpret_cast<float4*>(p.to.data)[i] =
            p.from.data ? reinterpret_cast<const float4*>(p.from.data)[i] : make_float4(0, 0, 0, 0);
      }
      return;
    }
    each_value(p.from, [&](std::size_t r, std::size_t i) {
      (p.rows ? p.rows[r] + p.offset : p.to[r])[i] = p.from.data ? p.from[r][i] : 0;
    });
  }
};

struct RmsNorm {
  static constexpr const char* name = "rms_norm";
  static constexpr int block_threads = 512;
  Rows out;
  Rows in;
  const float* gamma;
  Float epsilon;

  DEVICE void operator()() const {
    const float* x = in[blockIdx.x];
    float squares = 0;
    for (unsigned i = threadIdx.x; i < in.width; i += blockDim.x) squares += x[i] * x[i];
    const float factor = rsqrtf(across_block(squares, Plus()) / static_cast<float>(in.width) + epsilon);
    for (unsigned i = threadIdx.x; i < in.width; i += blockDim.x) out[blockIdx.x][i] = x[i] * factor * gamma[i];
  }
};

struct Scale {
  static constexpr const char* name = "scale";
  static constexpr int block_threads = 128;
  Rows rows;
  Float factor;

  DEVICE void operator()() const {
    each_value(rows, [&](std::size_t r, std::size_t i) { rows[r][i] *= factor; });
  }
};

struct Add {
  static constexpr const char* name = "add";
  static constexpr int block_threads = 128;
  Rows sum;
  Rows addend;
  Rows gate;  // May have no data.

  DEVICE void operator()() const {
    each_value(sum, [&](std::size_t r, std::size_t i) {
      sum[r][i] += (gate.data ? sigmoid_of(gate[r][0]) : 1) * addend[r][i];
    });
  }
};

struct SiluTimes {
  static constexpr const char* name = "silu_times";
  static constexpr int block_threads = 128;
  Rows gate;
  Rows up;

  DEVICE void operator()() const {
    each_value(gate, [&](std::size_t r, std::size_t i) { gate[r][i] = silu_of(gate[r][i]) * up[r][i]; });
  }
};

// A warp for each head.
struct NormAndRotate {
  static constexpr const char* name = "norm_and_rotate";
  static constexpr int block_threads = warp_size;
  Heads heads;
  Rows angles;
  const float* gamma;  // May be null.
  Float epsilon;
  RotaryPairs pairs;
  int padding = 0;

  DEVICE void operator()() const {
    float* x = heads.at(blockIdx.x, blockIdx.y);
    const int size = static_cast<int>(heads.size);
    if (gamma) {
      const float factor = inverse_rms(x, size, epsilon);
      for (int i = lane(); i < size; i += warp_size) x[i] *= factor * gamma[i];
      __syncwarp();
    }
    const int half = static_cast<int>(angles.width / 2);
    for (int j = lane(); j < half; j += warp_size) {
      const int first = pairs == RotaryPairs::halves ? j : 2 * j;
      const int second = pairs == RotaryPairs::halves ? j + half : 2 * j + 1;
      const float cosine = angles[blockIdx.x][j];
      const float sine = angles[blockIdx.x][half + j];
      const float a = x[first];
      const float b = x[second];
      x[first] = a * cosine - b * sine;
      x[second] = a * sine + b * cosine;
    }
  }
};
}  // namespace

void copy(Device& device, Rows to, Rows from) {
  launch(device, Copy{device.queue.pass_one(Copy::Places{to, from, nullptr, 0})},
         across_rows(from, Copy::block_threads));
}

// An empty batch is launched too, so that steps which log no row share the graph of those that log one.
void scatter(Device& device, std::span<float* const> to, std::size_t offset, Rows from) {
  const Copy::Places places{{}, from, device.queue.pass_list(to), offset};
  from.count = std::max<std::size_t>(from.count, 1);
  launch(device, Copy{device.queue.pass_one(places)}, across_rows(from, Copy::block_threads));
}

void rms_norm(Device& device, Rows out, Rows in, Vector gamma, float epsilon) {
  const std::size_t threads =
      std::min<std::size_t>(round_up(pieces_of(in.width, 4), warp_size), RmsNorm::block_threads);
  launch(device, RmsNorm{out, in, gamma.data(), epsilon}, {in.count}, across_block_bytes, threads);
}

void scale(Device& device, Rows rows, float factor) {
  launch(device, Scale{rows, factor}, across_rows(rows, Scale::block_threads));
}

void add(Device& device, Rows sum, Rows addend, const std::optional<Rows>& gate) {
  launch(device, Add{sum, addend, gate.value_or(Rows())}, across_rows(sum, Add::block_threads));
}

void silu_times(Device& device, Rows gate, Rows up) {
  launch(device, SiluTimes{gate, up}, across_rows(gate, SiluTimes::block_threads));
}

void norm_and_rotate(Device& device, Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs) {
  launch(device, NormAndRotate{heads, angles, gamma.empty() ? nullptr : gamma.data(), epsilon, pairs},
         {heads.rows.count, heads.count});
}
}  // namespace kernels::cuda
