// Attention on the tensor cores, with a running softmax. The queries of all the heads that share a KV head form one
// matrix, and the KV range is split among blocks until the GPU is full, so one row is as quick as it can be.
#include <algorithm>

#include "kernels/cuda/kv.cuh"

namespace kernels::cuda {
namespace {
constexpr int step = 16;  // Positions at a time.
constexpr int shortest_split = 64;

// What the three kernels share. A query is numbered token · group + its head within the group.
struct Work {
  Pages pages;
  __half* queries;    // [KV head][query][size], times log₂e / √size.
  float* partials;    // [split][KV head][query][size], not yet divided by the sum of the weights.
  float2* softmaxes;  // [split][KV head][query]: the largest score, and that sum.
  int tokens;
  int kv_heads;
  int group;
  int splits;

  DEVICE float query_scale() const { return 1.44269504F * rsqrtf(static_cast<float>(pages.size)); }
  DEVICE int query_count() const { return tokens * group; }
  DEVICE int end() const { return pages.place->first_position + tokens; }
  // The grid does not depend on the length, so a short text leaves most splits empty.
  DEVICE int split_length() const { return max(shortest_split, (end() + splits * step - 1) / (splits * step) * step); }
  DEVICE std::size_t index(int split, int kv_head, int query) const {
    return std::size_t(split * kv_heads + kv_head) * query_count() + query;
  }
  // For a block whose x is the token and whose y is the head.
  DEVICE std::size_t own_index(int split) const {
    const int head = static_cast<int>(blockIdx.y);
    return index(split, head / group, static_cast<int>(blockIdx.x) * group + head % group);
  }
};

struct PrepareQueries {
  static constexpr const char* name = "prepare_queries";
  static constexpr int block_threads = largest_attention_head;
  Work work;
  Heads in;

  DEVICE void operator()() const {
    const int size = work.pages.size;
    const bool inside = threadIdx.x < in.size;
    float value = inside ? in.at(blockIdx.x, blockIdx.y)[threadIdx.x] : 0;
    if (work.pages.quantized()) value = hadamard(value, size);
    value *= work.query_scale();
    if (inside) work.queries[work.own_index(0) * size + threadIdx.x] = __float2half_rn(value);
  }
};

// Two of four bytes as f16: set into the fraction of 1024, less that and the codes' offset, times the scale.
DEVICE unsigned scaled_pair(unsigned bytes, unsigned which, __half2 offset, __half2 scale) {
  return bits_as<unsigned>(__hmul2(__hsub2(bits_as<__half2>(__byte_perm(bytes, 0x64646464, which)), offset), scale));
}

// Sixteen values of a plane, from the `unit`th sixteen on.
template <KvType Kv>
DEVICE void load_unit(uint4& first, uint4& second, const std::byte* plane, const Pages& pages, int unit) {
  if constexpr (Kv == KvType::f32) {
    const auto eight = [&](int at) {
      const float4 a = __ldg(reinterpret_cast<const float4*>(plane) + at);
      const float4 b = __ldg(reinterpret_cast<const float4*>(plane) + at + 1);
      return make_uint4(two_halves(a.x, a.y), two_halves(a.z, a.w), two_halves(b.x, b.y), two_halves(b.z, b.w));
    };
    first = eight(4 * unit);
    second = eight(4 * unit + 2);
  } else if constexpr (Kv == KvType::f16) {
    first = __ldg(reinterpret_cast<const uint4*>(plane) + 2 * unit);
    second = __ldg(reinterpret_cast<const uint4*>(plane) + 2 * unit + 1);
  } else {
    uint4 codes;
    if constexpr (Kv == KvType::q8_0) {
      codes = __ldg(reinterpret_cast<const uint4*>(plane) + unit);
    } else {
      const uint2 pairs = __ldg(reinterpret_cast<const uint2*>(plane) + unit);
      codes =
          make_uint4(pairs.x & 0x0f0f0f0f, pairs.x >> 4 & 0x0f0f0f0f, pairs.y & 0x0f0f0f0f, pairs.y >> 4 & 0x0f0f0f0f);
    }
    const auto* scales = reinterpret_cast<const unsigned short*>(plane + pages.scales_offset);
    const auto scale = bits_as<__half2>(__ldg(&scales[pages.group_size == 32 ? unit / 2 : unit]) * 0x10001U);
    const auto offset = bits_as<__half2>(Kv == KvType::q8_0 ? 0x64806480U : 0x64086408U);
    const auto eight = [&](unsigned a, unsigned b) {
      return make_uint4(scaled_pair(a, 0x4140, offset, scale), scaled_pair(a, 0x4342, offset, scale),
                        scaled_pair(b, 0x4140, offset, scale), scaled_pair(b, 0x4342, offset, scale));
    };
    first = eight(codes.x, codes.y);
    second = eight(codes.z, codes.w);
  }
}

// What rounding to f16 takes from two neighbouring values, each times `scale`.
DEVICE unsigned rounding_errors(const float* pair, float scale) {
  const auto error = [&](float value) { return value * scale - __half2float(__float2half_rn(value * scale)); };
  return two_halves(error(pair[0]), error(pair[1]));
}

// A block takes one split for 16 queries a warp. Heads may be smaller than `Size`.
template <int Size, int Warps>
struct Attend {
  static constexpr const char* name = "attend";
  static constexpr int block_threads = Warps * warp_size;
  static constexpr int queries_per_block = 16 * Warps;
  static constexpr int unit_count = Size / 16;
  static constexpr std::size_t shared_bytes = (queries_per_block + 2 * step) * Size * sizeof(__half);
  using Halves = HalfTile<Size>;
  Work work;
  Heads exact_queries;

  // Of this lane's two queries.
  struct Running {
    float sums[Size / 8][4] = {};
    float largest[2] = {-1e30F, -1e30F};
    float total[2] = {};  // Of this lane's columns alone.
  };

  DEVICE void operator()() const {
    const int split = static_cast<int>(blockIdx.y);
    const int kv_head = static_cast<int>(blockIdx.z);
    const int begin = split * work.split_length();
    if (begin >= work.end()) return;
    const int first_position = work.pages.place->first_position;
    const int first_query = static_cast<int>(blockIdx.x) * queries_per_block;
    const int last_query = min(first_query + queries_per_block, work.query_count()) - 1;
    const int end = min(begin + work.split_length(), first_position + last_query / work.group + 1);

    const Halves queries{reinterpret_cast<uint4*>(shared_memory())};
    const Halves keys{queries.data + queries_per_block * Halves::chunk_count};
    const Halves values{keys.data + step * Halves::chunk_count};
    const int chunks = work.pages.size / 8;
    for (int i = static_cast<int>(threadIdx.x); i < queries_per_block * chunks; i += block_threads) {
      const std::size_t query = work.index(0, kv_head, min(first_query + i / chunks, last_query));
      queries.at(i / chunks, i % chunks) =
          __ldg(reinterpret_cast<const uint4*>(work.queries) + query * chunks + i % chunks);
    }

    const int own_query = first_query + 16 * warp() + lane() / 4;
    const int last_seen[2] = {first_position + own_query / work.group, first_position + (own_query + 8) / work.group};
    Running running;
    for (int position = begin; position < end; position += step) {
      __syncthreads();
      load(keys, work.pages.keys_of(position, kv_head), position % static_cast<int>(page_tokens));
      __syncthreads();
      if (first_query + 16 * warp() > last_query) continue;
      float scores[2][4] = {};
      if (work.pages.type == KvType::f32) add_rounding_errors(scores, queries, keys, own_query, position);
      fold(running, scores, queries, keys, values, last_seen[0] - position, last_seen[1] - position);
    }

#pragma unroll
    for (int h = 0; h < 2; ++h) {
      const float total = across_lanes(running.total[h], Plus(), 4);
      if (own_query + 8 * h > last_query) continue;
      const std::size_t index = work.index(split, kv_head, own_query + 8 * h);
      if (lane() % 4 == 0) work.softmaxes[index] = make_float2(running.largest[h], total);
      auto* out = reinterpret_cast<float2*>(work.partials + index * work.pages.size) + lane() % 4;
#pragma unroll
      for (int chunk = 0; chunk < Size / 8; ++chunk) {
        if (chunk < chunks) out[4 * chunk] = make_float2(running.sums[chunk][2 * h], running.sums[chunk][2 * h + 1]);
      }
    }
  }

  DEVICE void load(Halves both, const std::byte* keys, int slot) const {
    // clang-format off
    switch (work.pages.type) {
      case KvType::f32: return load<KvType::f32, 1>(both, keys, slot);
      case KvType::f16: return load<KvType::f16, 2>(both, keys, slot);
      case KvType::q8_0: return load<KvType::q8_0, 4>(both, keys, slot);
      case KvType::q4_0: return load<KvType::q4_0, 4>(both, keys, slot);
    }
    // clang-format on
  }

  // The keys' rows, then the values'. With no branch in the loop, several loads are in flight at once.
  template <KvType Kv, int InFlight>
  DEVICE void load(Halves both, const std::byte* keys, int slot) const {
    const int units = work.pages.size / 16;
#pragma unroll InFlight
    for (int round = 0; round < 2 * step * unit_count / block_threads; ++round) {
      const unsigned i = round * block_threads + threadIdx.x;
      const int row = static_cast<int>(i / unit_count);
      const int unit = static_cast<int>(i % unit_count);
      load_unit<Kv>(both.at(row, 2 * unit), both.at(row, 2 * unit + 1), keys + row / step * work.pages.plane_bytes,
                    work.pages, (slot + row % step) * units + min(unit, units - 1));
    }
  }

  // An f32 cache is for keys too large for f16. Two more products give the scores twice f16's digits.
  DEVICE void add_rounding_errors(float (&scores)[2][4], Halves queries, Halves keys, int own_query,
                                  int position) const {
    const int size = work.pages.size;
    const int kv_head = static_cast<int>(blockIdx.z);
    const float* own_keys = reinterpret_cast<const float*>(work.pages.keys_of(position, kv_head)) +
                            (position % static_cast<int>(page_tokens) + lane() / 4) * size;
#pragma unroll 1
    for (int unit = 0; unit < size / 16; ++unit) {
      const int column = 16 * unit + lane() % 4 * 2;
      unsigned rounded[4];
      unsigned errors[4];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        const int query = min(own_query + i % 2 * 8, work.query_count() - 1);
        const float* row = exact_queries.at(query / work.group, kv_head * work.group + query % work.group);
        errors[i] = rounding_errors(row + column + i / 2 * 8, work.query_scale());
      }
      keys.load_b(rounded, 0, unit);
      mma_16x16x16(scores[0], scores[1], errors, rounded);
#pragma unroll
      for (int i = 0; i < 4; ++i) errors[i] = rounding_errors(own_keys + i / 2 * 8 * size + column + i % 2 * 8, 1);
      queries.load_a(rounded, 16 * warp(), unit);
      mma_16x16x16(scores[0], scores[1], rounded, errors);
    }
  }

  // Takes in 16 positions, of which the lane's two queries see those up to `last_0` and `last_1`.
  DEVICE void fold(Running& running, float (&scores)[2][4], Halves queries, Halves keys, Halves values, int last_0,
                   int last_1) const {
    const int units = work.pages.size / 16;
#pragma unroll 4
    for (int unit = 0; unit < units; ++unit) {
      unsigned a[4];
      unsigned b[4];
      queries.load_a(a, 16 * warp(), unit);
      keys.load_b(b, 0, unit);
      mma_16x16x16(scores[0], scores[1], a, b);
    }

    float shrink[2];
#pragma unroll
    for (int h = 0; h < 2; ++h) {
      float largest = running.largest[h];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        float& score = scores[i / 2][2 * h + i % 2];
        if (i / 2 * 8 + lane() % 4 * 2 + i % 2 > (h == 0 ? last_0 : last_1)) score = -INFINITY;
        largest = fmaxf(largest, score);
      }
      largest = across_lanes(largest, Larger(), 4);
      shrink[h] = exp2f(running.largest[h] - largest);
      running.largest[h] = largest;
      running.total[h] *= shrink[h];
#pragma unroll
      for (int i = 0; i < 4; ++i) {
        float& score = scores[i / 2][2 * h + i % 2];
        running.total[h] += score = exp2f(score - largest);
      }
    }
    if (__any_sync(all_lanes, shrink[0] != 1 || shrink[1] != 1)) {
#pragma unroll
      for (int i = 0; i < Size / 2; ++i) running.sums[i / 4][i % 4] *= shrink[i % 4 / 2];
    }

    // The layout of a result is that of a left operand, so the weights stay in their registers.
    const unsigned weights[4] = {two_halves(scores[0][0], scores[0][1]), two_halves(scores[0][2], scores[0][3]),
                                 two_halves(scores[1][0], scores[1][1]), two_halves(scores[1][2], scores[1][3])};
#pragma unroll
    for (int unit = 0; unit < unit_count; ++unit) {
      if (unit >= units) break;
      unsigned b[4];
      values.load_b_transposed(b, unit);
      mma_16x16x16(running.sums[2 * unit], running.sums[2 * unit + 1], weights, b);
    }
  }
};

// A block for each token and head, in which several teams of a thread for each value share out the splits.
struct MergeSplits {
  static constexpr const char* name = "merge_splits";
  static constexpr int block_threads = 4 * largest_attention_head;
  Work work;
  Heads out;
  Heads gates;  // May have no data.
  int team_size;
  int padding = 0;

  DEVICE void operator()() const {
    const int size = work.pages.size;
    const int splits = (work.end() + work.split_length() - 1) / work.split_length();
    const int threads = static_cast<int>(blockDim.x);
    const int thread = static_cast<int>(threadIdx.x);
    float largest = -1e30F;
    for (int split = thread; split < splits; split += threads)
      largest = fmaxf(largest, work.softmaxes[work.own_index(split)].x);
    largest = across_block(largest, Larger());

    const int i = thread % team_size;
    float2 sum = make_float2(0, 0);  // Of the values, and of the weights.
#pragma unroll 4
    for (int split = thread / team_size; split < splits; split += threads / team_size) {
      const float2 softmax = work.softmaxes[work.own_index(split)];
      const float factor = exp2f(softmax.x - largest);
      sum.x += factor * work.partials[work.own_index(split) * size + min(i, size - 1)];
      sum.y += factor * softmax.y;
    }
    auto* of_thread = reinterpret_cast<float2*>(shared_memory());
    __syncthreads();
    of_thread[thread] = sum;
    __syncthreads();
    sum = of_thread[i];
    for (int other = i + team_size; other < threads; other += team_size)
      sum.x += of_thread[other].x, sum.y += of_thread[other].y;

    float value = __fdividef(sum.x, sum.y);
    if (work.pages.quantized()) value = hadamard(value, size);
    if (thread >= size) return;
    out.at(blockIdx.x, blockIdx.y)[i] = value * (gates.rows.data ? sigmoid_of(gates.at(blockIdx.x, blockIdx.y)[i]) : 1);
  }
};

template <int Warps>
void launch_attend(Device& device, const Work& work, Heads queries, Grid grid) {
  if (work.pages.size <= 128)
    return launch(device, Attend<128, Warps>{work, queries}, grid, Attend<128, Warps>::shared_bytes);
  launch(device, Attend<256, Warps>{work, queries}, grid, Attend<256, Warps>::shared_bytes);
}
}  // namespace

void attend(Device& device, Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
            std::size_t first_position) {
  const std::size_t tokens = queries.rows.count;
  const std::size_t kv_heads = cache.shape.heads;
  const std::size_t group = queries.count / kv_heads;
  // With few queries the work is reading the cache, which lone warps do best; with many, four warps share what they
  // read.
  const bool few = tokens * group <= 32;
  const std::size_t tiles = pieces_of(tokens * group, few ? 16 : 64);
  const std::size_t splits = std::max<std::size_t>(device.processors * (few ? 8 : 2) / (tiles * kv_heads), 1);
  const std::size_t count = tokens * queries.count;
  const Work work{.pages = Pages(device, cache, first_position, 0),
                  .queries = device.scratch.take<__half>(count * queries.size),
                  .partials = device.scratch.take<float>(splits * count * queries.size),
                  .softmaxes = device.scratch.take<float2>(splits * count),
                  .tokens = static_cast<int>(tokens),
                  .kv_heads = static_cast<int>(kv_heads),
                  .group = static_cast<int>(group),
                  .splits = static_cast<int>(splits)};

  const std::size_t team = threads_for_head(queries.size);
  launch(device, PrepareQueries{work, queries}, {tokens, queries.count}, team * sizeof(float), team);
  few ? launch_attend<1>(device, work, queries, {tiles, splits, kv_heads})
      : launch_attend<4>(device, work, queries, {tiles, splits, kv_heads});
  const std::size_t threads = team * (splits > 8 ? 4 : 1);
  launch(device, MergeSplits{work, out, gates.value_or(Heads()), static_cast<int>(team)}, {tokens, queries.count},
         threads * sizeof(float2), threads);
}
}  // namespace kernels::cuda
