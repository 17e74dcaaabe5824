// Products for many rows, in f16 on the tensor cores with sums in f32: through cuBLAS, or a tile at a time.
#include <algorithm>

#include "kernels/cuda/product.cuh"

namespace kernels::cuda {
namespace {
constexpr int depth = 64;  // Rows of f16 are padded with zeros to a multiple of it.
constexpr std::size_t decoded_bytes = std::size_t{32} << 20;

struct HalfRows {
  __half* values;
  float* scales;
  int stride;
  int padding = 0;
};

// A warp for each row. Activations can pass f16's range, so each row is scaled to fit.
struct ToHalves {
  static constexpr const char* name = "to_halves";
  static constexpr int block_threads = 128;
  HalfRows out;
  Rows in;

  DEVICE void operator()() const {
    const std::size_t row = thread_in_grid() / warp_size;
    if (row >= in.count) return;
    const int width = static_cast<int>(in.width);
    unsigned largest = 0;
    for (int i = lane(); i < width; i += warp_size) largest = max(largest, magnitude_bits(in[row][i]));
    const float scale = __uint_as_float(across_lanes(largest, Larger())) * (1.0F / 1024);
    const float inverse = scale > 1e-30F ? __fdividef(1, scale) : 0;
    for (int i = lane(); i < out.stride; i += warp_size)
      out.values[row * out.stride + i] = __float2half_rn(i < width ? in[row][i] * inverse : 0);
    if (lane() == 0) out.scales[row] = scale;
  }
};

HalfRows halves_of(Device& device, Input& in) {
  const int stride = static_cast<int>(round_up(in.rows.width, depth));
  if (!in.halves) {
    in.halves = device.scratch.take<__half>(in.rows.count * stride);
    in.half_scales = device.scratch.take<float>(in.rows.count);
    launch(device, ToHalves{{static_cast<__half*>(in.halves), in.half_scales, stride}, in.rows},
           {pieces_of(in.rows.count * warp_size, ToHalves::block_threads)});
  }
  return {static_cast<__half*>(in.halves), in.half_scales, stride};
}

// Calls `put(chunk, eight halves)` for the four chunks of a group, which may lie in the padding.
template <class Put>
DEVICE void decode_group(WeightType type, const std::uint8_t* row, int index, int inputs, Put put) {
  const int first = index * group_weights;
  if (is_float(type) || first >= inputs) {
    const auto pair = [&](int i) {
      return two_halves(i < inputs ? float_weight(type, row, i) : 0,
                        i + 1 < inputs ? float_weight(type, row, i + 1) : 0);
    };
#pragma unroll 1
    for (int chunk = 0, i = first; chunk < 4; ++chunk, i += 8)
      put(chunk, make_uint4(pair(i), pair(i + 2), pair(i + 4), pair(i + 6)));
    return;
  }
  const Group g = unpack(type, row, index);
  // A byte set into the fraction of 2²³ is a float at once, where a conversion would take several cycles.
  const auto weight = [&](int i) {
    const float code =
        __uint_as_float(__byte_perm(g.codes[i / 4] ^ 0x80808080, 0x4b000000, 0x7650 + i % 4)) - (0x1p23F + 128);
    return g.scale[i / 16] * code - g.minimum[i / 16];
  };
  const auto pair = [&](int i) { return two_halves(weight(i), weight(i + 1)); };
#pragma unroll
  for (int chunk = 0; chunk < 4; ++chunk)
    put(chunk, make_uint4(pair(8 * chunk), pair(8 * chunk + 2), pair(8 * chunk + 4), pair(8 * chunk + 6)));
}

// 64 outputs by up to 64 rows. The weights are decoded straight into shared memory, so an expert is read once, as it
// is.
struct TileProduct {
  static constexpr const char* name = "tile_product";
  static constexpr int block_threads = 128;
  static constexpr int side = long_tile_rows;
  Product product;
  HalfRows in;

  DEVICE void operator()() const {
    const Share share = share_of(product, side);
    if (share.rows == 0) return;
    const HalfTile<depth> weights{reinterpret_cast<uint4*>(shared_memory())};
    const HalfTile<depth> rows{weights.data + side * depth / 8};
    // Each thread brings half a line of both tiles.
    const int line = static_cast<int>(threadIdx.x / 2);
    const int part = static_cast<int>(threadIdx.x % 2);
    const std::uint8_t* own_weights = share.weights_of(share.first_output + line);
    const auto* own_row = reinterpret_cast<const uint4*>(in.values + std::size_t(share.source_of(line)) * in.stride);

    float sums[side / 8][4] = {};
    for (int start = 0; start < in.stride; start += depth) {
      if (line / 16 * 16 < share.rows) {
#pragma unroll
        for (int chunk = 0; chunk < 4; ++chunk)
          rows.at(line, 4 * part + chunk) = __ldg(&own_row[start / 8 + 4 * part + chunk]);
      }
      decode_group(share.target.type, own_weights, start / group_weights + part, product.inputs,
                   [&](int chunk, uint4 halves) { weights.at(line, 4 * part + chunk) = halves; });
      __syncthreads();
#pragma unroll
      for (int step = 0; step < depth / 16; ++step) {
        unsigned a[4];
        weights.load_a(a, 16 * warp(), step);
#pragma unroll
        for (int n = 0; n < side / 16; ++n) {
          if (16 * n >= share.rows) break;
          unsigned b[4];
          rows.load_b(b, 16 * n, step);
          mma_16x16x16(sums[2 * n], sums[2 * n + 1], a, b);
        }
      }
      __syncthreads();
    }

#pragma unroll
    for (int n = 0; n < side / 8; ++n) {
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int row = 8 * n + lane() % 4 * 2 + i % 2;
        share.store(row, share.first_output + 16 * warp() + lane() / 4 + i / 2 * 8,
                    sums[n][i] * in.scales[share.source_of(row)]);
      }
    }
  }
};

// A thread for each group.
struct Decode {
  static constexpr const char* name = "decode_weights";
  static constexpr int block_threads = 128;
  uint4* out;
  const std::uint8_t* weights;
  std::size_t row_bytes;
  WeightType type;
  unsigned groups;
  unsigned groups_in_row;
  int inputs;

  DEVICE void operator()() const {
    const auto group = static_cast<unsigned>(thread_in_grid());
    if (group >= groups) return;
    decode_group(type, weights + group / groups_in_row * row_bytes, static_cast<int>(group % groups_in_row), inputs,
                 [&](int chunk, uint4 halves) { out[4 * group + chunk] = halves; });
  }
};

struct Rescale {
  static constexpr const char* name = "rescale";
  static constexpr int block_threads = 256;
  Rows out;
  const float* scales;
  const float* bias;

  DEVICE void operator()() const {
    float* row = out[blockIdx.x];
    for (unsigned i = threadIdx.x; i < out.width; i += block_threads)
      row[i] = row[i] * scales[blockIdx.x] + (bias ? bias[i] : 0);
  }
};
}  // namespace

void multiply_halves(Device& device, Product product, Input& in) {
  const Grid grid = product.share_out(TileProduct::side);
  launch(device, TileProduct{product, halves_of(device, in)}, grid, 2 * TileProduct::side * depth * sizeof(__half));
}

void multiply_with_cublas(Device& device, std::span<const Target> targets, Input& in) {
  const HalfRows halves = halves_of(device, in);
  const auto groups_in_row = static_cast<unsigned>(halves.stride / group_weights);
  std::size_t slice = 0;
  for (const Target& target : targets) slice = std::max(slice, target.out.width);
  slice = std::min(slice, decoded_bytes / sizeof(__half) / halves.stride / depth * depth);
  if (slice > in.decoded_outputs) {
    in.decoded = device.scratch.take<__half>(slice * halves.stride);
    in.decoded_outputs = slice;
  }

  for (const Target& target : targets) {
    for (std::size_t first = 0; first < target.out.width; first += slice) {
      const Rows out = target.out.columns(first, std::min(slice, target.out.width - first));
      const auto groups = static_cast<unsigned>(out.width * groups_in_row);
      launch(device,
             Decode{static_cast<uint4*>(in.decoded), target.weights + first * target.row_bytes, target.row_bytes,
                    target.type, groups, groups_in_row, static_cast<int>(in.rows.width)},
             {pieces_of(groups, Decode::block_threads)});
      device.blas->multiply(out, halves.values, in.decoded, halves.stride);
    }
    launch(device, Rescale{target.out, halves.scales, target.bias}, {target.out.count});
  }
}
}  // namespace kernels::cuda
