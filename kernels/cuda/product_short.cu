// Products for a few rows, which are bound by reading the weights.
#include "kernels/cuda/product.cuh"

namespace kernels::cuda {
namespace {
constexpr int warps = 4;

// Groups of 32 activations in three planes, so that neighbouring lanes read neighbouring bytes.
struct Int8Groups {
  uint4* codes;  // The first 16 of each group, then the last 16 of each.
  std::size_t count;

  // The scale, and the scaled sum of each half.
  DEVICE float4& factors(std::size_t group) const { return reinterpret_cast<float4*>(codes)[2 * count + group]; }
};

// Eight lanes for each group.
struct Quantize {
  static constexpr const char* name = "quantize";
  static constexpr int block_threads = 128;
  Int8Groups out;
  Rows in;

  DEVICE void operator()() const {
    const auto wanted = static_cast<unsigned>(thread_in_grid() / 8);
    const unsigned group = min(wanted, static_cast<unsigned>(out.count - 1));
    const auto in_row = static_cast<unsigned>(in.width / group_weights);
    const float* from = in[group / in_row] + group % in_row * group_weights + lane() % 8 * 4;
    float values[4];
    unsigned largest = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) largest = max(largest, magnitude_bits(values[i] = from[i]));
    const float scale = __uint_as_float(across_lanes(largest, Larger(), 8)) * (1.0F / 127);
    const float inverse = scale > 1e-30F ? __fdividef(1, scale) : 0;
    unsigned codes = 0;
    int sum = 0;
#pragma unroll
    for (int i = 0; i < 4; ++i) {
      const int code = __float2int_rn(values[i] * inverse);
      codes |= static_cast<unsigned>(code & 255) << 8 * i;
      sum += code;
    }
    sum = across_lanes(sum, Plus(), 4);
    const int other_sum = __shfl_xor_sync(all_lanes, sum, 4);
    if (wanted != group) return;
    reinterpret_cast<unsigned*>(&out.codes[lane() / 4 % 2 * out.count + group])[lane() % 4] = codes;
    if (lane() % 8 == 0)
      out.factors(group) =
          make_float4(scale, scale * static_cast<float>(sum), scale * static_cast<float>(other_sum), 0);
  }
};

DEVICE float dot(const unsigned* codes, uint4 x) {
  int sum = __dp4a(static_cast<int>(codes[0]), static_cast<int>(x.x), 0);
  sum = __dp4a(static_cast<int>(codes[1]), static_cast<int>(x.y), sum);
  sum = __dp4a(static_cast<int>(codes[2]), static_cast<int>(x.z), sum);
  return static_cast<float>(__dp4a(static_cast<int>(codes[3]), static_cast<int>(x.w), sum));
}

// A team of lanes for each output. Blocks of weights have odd sizes, so a team first copies a stretch of its row to
// shared memory with wide, aligned loads, and then each lane unpacks two groups from there.
template <int RowCount>
struct Int8Product {
  static constexpr const char* name = "int8_product";
  static constexpr int block_threads = warps * warp_size;
  static constexpr int chunk_count = 5;  // Of 16 bytes, for each lane: two groups of Q8_0, and the misalignment.
  Product product;
  Int8Groups in;

  DEVICE void operator()() const {
    const int team = product.team;
    const Share share = share_of(product, block_threads / team);
    if (share.rows == 0) return;
    const int member = static_cast<int>(threadIdx.x) & (team - 1);
    const int output = share.first_output + static_cast<int>(threadIdx.x) / team;
    uint4* stage = reinterpret_cast<uint4*>(shared_memory()) + (threadIdx.x - member) * chunk_count;
    const int groups = product.inputs / group_weights;
    const int row_bytes = static_cast<int>(share.target.row_bytes);
    const int stretch_bytes = row_bytes * 2 * team / groups;
    const std::uint8_t* row = share.weights_of(output);

    float sums[RowCount] = {};
    int first_group[RowCount];
#pragma unroll
    for (int r = 0; r < RowCount; ++r) first_group[r] = share.source_of(r) * groups;

    for (int start = 0, at = 0; start < groups; start += 2 * team, at += stretch_bytes) {
      const std::uint8_t* blocks = copy_stretch(stage, row + at, min(stretch_bytes, row_bytes - at), member);
#pragma unroll 1
      for (int index = member; index < min(2 * team, groups - start); index += team) {
        const Group g = unpack(share.target.type, blocks, index);
#pragma unroll
        for (int r = 0; r < RowCount; ++r) {
          if (r >= share.rows) break;
          const int group = first_group[r] + start + index;
          const float4 x = __ldg(&in.factors(group));
          const float low = dot(g.codes, __ldg(&in.codes[group]));
          const float high = dot(g.codes + 4, __ldg(&in.codes[in.count + group]));
          sums[r] += x.x * (g.scale[0] * low + g.scale[1] * high) - g.minimum[0] * x.y - g.minimum[1] * x.z;
        }
      }
      __syncwarp();
    }
#pragma unroll
    for (int r = 0; r < RowCount; ++r) {
      if (r >= share.rows) break;
      const float sum = across_lanes(sums[r], Plus(), team);
      if (member == 0) share.store(r, output, sum);
    }
  }

  // It reads up to 15 bytes on either side, which lie in the same allocation, since those are aligned and padded.
  DEVICE const std::uint8_t* copy_stretch(uint4* stage, const std::uint8_t* from, int bytes, int member) const {
    const int team = product.team;
    const int skew = static_cast<int>(reinterpret_cast<std::uintptr_t>(from) % 16);
    const uint4* aligned = reinterpret_cast<const uint4*>(from - skew);
    const int last = (skew + bytes - 1) / 16;
    uint4 chunks[chunk_count];
#pragma unroll
    for (int i = 0; i < chunk_count; ++i) {
      if (member + i * team <= last) chunks[i] = __ldg(&aligned[member + i * team]);
    }
#pragma unroll
    for (int i = 0; i < chunk_count; ++i) {
      if (member + i * team <= last) stage[member + i * team] = chunks[i];
    }
    __syncwarp();
    return reinterpret_cast<const std::uint8_t*>(stage) + skew;
  }
};

// A warp for each output, with no rounding: a router's scores decide which experts run.
template <int RowCount>
struct FloatProduct {
  static constexpr const char* name = "float_product";
  static constexpr int block_threads = warps * warp_size;
  Product product;
  Rows in;

  DEVICE void operator()() const {
    const Share share = share_of(product, warps);
    const int output = share.first_output + warp();
    if (share.rows == 0 || output >= share.outputs) return;
    const std::uint8_t* row = share.weights_of(output);
    const float* x[RowCount];
    float sums[RowCount] = {};
#pragma unroll
    for (int r = 0; r < RowCount; ++r) x[r] = in[share.source_of(r)];
#pragma unroll 8
    for (int i = lane(); i < product.inputs; i += warp_size) {
      const float weight = float_weight(share.target.type, row, i);
#pragma unroll
      for (int r = 0; r < RowCount; ++r) sums[r] += weight * x[r][i];
    }
#pragma unroll
    for (int r = 0; r < RowCount; ++r) {
      if (r >= share.rows) break;
      const float sum = across_lanes(sums[r], Plus());
      if (lane() == 0) share.store(r, output, sum);
    }
  }
};

template <template <int> class Kernel>
void launch_for_tile(Device& device, Grid grid, std::size_t shared_bytes, const Product& product, auto... rest) {
  if (product.tiling.tile_rows == 1) return launch(device, Kernel<1>{product, rest...}, grid, shared_bytes);
  if (product.tiling.tile_rows == 4) return launch(device, Kernel<4>{product, rest...}, grid, shared_bytes);
  launch(device, Kernel<8>{product, rest...}, grid, shared_bytes);
}
}  // namespace

void multiply_int8(Device& device, Product product, Input& in) {
  const std::size_t in_row = in.rows.width / group_weights;
  const std::size_t count = in.rows.count * in_row;
  if (!in.int8) {
    const Int8Groups groups{device.scratch.take<uint4>(3 * count), count};
    launch(device, Quantize{groups, in.rows}, {pieces_of(8 * count, Quantize::block_threads)});
    in.int8 = groups.codes;
  }
  product.team = 8;
  while (product.team < warp_size && 4U * product.team <= in_row) product.team *= 2;
  using Any = Int8Product<1>;
  const Grid grid = product.share_out(Any::block_threads / product.team);
  launch_for_tile<Int8Product>(device, grid, Any::block_threads * Any::chunk_count * sizeof(uint4), product,
                               Int8Groups{static_cast<uint4*>(in.int8), count});
}

void multiply_floats(Device& device, Product product, const Input& in) {
  const Grid grid = product.share_out(warps);
  launch_for_tile<FloatProduct>(device, grid, 0, product, in.rows);
}
}  // namespace kernels::cuda
