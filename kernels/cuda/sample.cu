// Picks tokens on the GPU, so that a step sends back eight bytes a row and not a megabyte of logits.
#include <algorithm>

#include "kernels/cuda/kernel.cuh"

namespace kernels::cuda {
namespace {
constexpr int rows_drawn_at_once = 8;
constexpr unsigned batch = 8;  // The loads that a thread has in flight.

struct Rule {
  const std::int32_t* banned;
  const std::int32_t* allowed;  // May be null.
  unsigned banned_count;
  unsigned count;  // Of candidates.
  unsigned top_k;
  float top_p;
  float temperature;
  float least_logit;
  const Penalty* penalties;
  unsigned penalty_count;

  DEVICE std::int32_t token(unsigned index) const {
    return allowed ? allowed[index] : static_cast<std::int32_t>(index);
  }
  // The logits of candidates that lie a block apart.
  DEVICE void load(float (&values)[batch], const float* row, unsigned first) const {
    std::int32_t tokens[batch];
#pragma unroll
    for (unsigned n = 0; n < batch; ++n) tokens[n] = token(min(first + n * blockDim.x, count - 1));
#pragma unroll
    for (unsigned n = 0; n < batch; ++n) values[n] = first + n * blockDim.x < count ? row[tokens[n]] : -INFINITY;
  }
};

// A candidate is its weight in fixed point, then its index with the bits turned. So larger means earlier in the order
// of sampling, sums are exact in any order, and a cut in that order is found by bisection, with no sort.
struct Candidates {
  static constexpr int index_bits = 20;
  static constexpr int weight_bits = 40;
  static constexpr Ranked index_mask = most_tokens - 1;
  static_assert(most_tokens == 1 << index_bits);
  Ranked* own;  // This thread's, a block apart.
  unsigned count = 0;

  DEVICE void add(float weight, unsigned index) {
    own[count++ * blockDim.x] =
        static_cast<Ranked>(weight * (Ranked{1} << weight_bits)) << index_bits | (index_mask - index);
  }
  // The weight, or the number, of those from the first down to `last`.
  DEVICE Ranked measure(Ranked last, bool by_weight) const {
    Ranked sum = 0;
    for (unsigned first = 0; first < count; first += batch) {
      Ranked some[batch];
#pragma unroll
      for (unsigned n = 0; n < batch; ++n) some[n] = own[min(first + n, count - 1) * blockDim.x];
#pragma unroll
      for (unsigned n = 0; n < batch; ++n) {
        if (first + n < count && some[n] >= last) sum += by_weight ? some[n] >> index_bits : 1;
      }
    }
    return across_block(sum, Plus());
  }
  // The one at which that measure reaches `wanted`; 0 if it never does.
  DEVICE Ranked reaching(Ranked wanted, bool by_weight) const {
    Ranked last = 0;
    for (int bit = index_bits + weight_bits; bit >= 0; --bit) {
      if (measure(last | Ranked{1} << bit, by_weight) >= wanted) last |= Ranked{1} << bit;
    }
    return last;
  }
  DEVICE Ranked reaching_share(double share, Ranked last) const {
    const Ranked whole = measure(last, true);
    const auto wanted = static_cast<Ranked>(share * static_cast<double>(whole));
    return reaching(wanted < whole ? wanted + 1 : whole, true);
  }
};

// The likeliest of some candidates, and the sum of their weights beside its own.
struct Piece {
  Ranked best;
  float total;
};

// A block for each piece of each row.
struct Survey {
  static constexpr const char* name = "sample";
  static constexpr int block_threads = 256;
  static constexpr unsigned piece_size = batch * block_threads;
  Rule rule;
  Rows logits;
  Piece* pieces;

  DEVICE void operator()() const {
    float* const row = logits[blockIdx.y];
    const unsigned first = blockIdx.x * piece_size;
    const unsigned end = min(first + piece_size, rule.count);
    const auto is_own = [&](std::int32_t token) { return token >= rule.token(first) && token <= rule.token(end - 1); };
    for (unsigned i = threadIdx.x; i < rule.penalty_count; i += blockDim.x) {
      const Penalty penalty = rule.penalties[i];
      if (is_own(penalty.token)) row[penalty.token] = penalty.applied_to(row[penalty.token]);
    }
    if (rule.penalty_count > 0) __syncthreads();
    for (unsigned i = threadIdx.x; i < rule.banned_count; i += blockDim.x) {
      if (const std::int32_t banned = rule.banned[i]; is_own(banned)) row[banned] = -INFINITY;
    }
    __syncthreads();
    float values[batch];
    rule.load(values, row, first + threadIdx.x);
    Ranked best = 0;
#pragma unroll
    for (unsigned n = 0; n < batch; ++n) {
      if (const unsigned i = first + threadIdx.x + n * blockDim.x; i < end) best = Larger()(best, ranked(values[n], i));
    }
    best = across_block(best, Larger());
    const float largest = fmaxf(value_of(best), -3e38F);  // All may be banned.
    float total = 0;
#pragma unroll
    for (const float value : values) total += __expf(value - largest);
    total = across_block(total, Plus());
    if (threadIdx.x == 0) pieces[blockIdx.y * gridDim.x + blockIdx.x] = {best, total};
  }
};

// A block for each row.
struct Sample {
  static constexpr const char* name = "sample";
  static constexpr int block_threads = 1024;
  static_assert(most_tokens / Survey::piece_size <= block_threads);
  Rule rule;
  Rows logits;
  const Piece* pieces;
  std::size_t piece_count;
  Pick* picks;
  Ranked* room;  // Null for a greedy pick.
  std::size_t room_for_a_row;
  List<double, rows_drawn_at_once> draws;

  DEVICE void operator()() const {
    const float* const row = logits[blockIdx.x];
    const bool has_piece = threadIdx.x < piece_count;
    const Piece piece = has_piece ? pieces[blockIdx.x * piece_count + threadIdx.x] : Piece{};
    const Ranked best = across_block(piece.best, Larger());
    const float largest = value_of(best);
    const float total = across_block(has_piece ? piece.total * __expf(value_of(piece.best) - largest) : 0, Plus());
    const std::int32_t token = rule.token(room && total < INFINITY ? drawn(row, largest) : index_of(best));
    if (threadIdx.x == 0) picks[blockIdx.x] = {token, row[token] - largest - logf(total)};
  }

  DEVICE unsigned drawn(const float* row, float largest) const {
    Candidates candidates{room + blockIdx.x * room_for_a_row + threadIdx.x};
    for (unsigned first = threadIdx.x; first < rule.count; first += batch * blockDim.x) {
      float values[batch];
      rule.load(values, row, first);
#pragma unroll
      for (unsigned n = 0; n < batch; ++n) {
        const float scaled = __fdividef(values[n] - largest, rule.temperature);
        if (scaled >= rule.least_logit) candidates.add(__expf(scaled), first + n * blockDim.x);
      }
    }
    Ranked last = rule.top_k < rule.count ? candidates.reaching(rule.top_k, false) : 0;
    if (rule.top_p < 1) last = candidates.reaching_share(rule.top_p, last);
    return static_cast<unsigned>(~candidates.reaching_share(draws[static_cast<int>(blockIdx.x)], last) &
                                 Candidates::index_mask);
  }
};
}  // namespace

void sample(Device& device, Pick* picks, Rows logits, const SamplingRule& rule) {
  const std::size_t count = rule.allowed.empty() ? logits.width : rule.allowed.size();
  const Rule passed{.banned = device.banned_tokens.of(device, rule.banned),
                    .allowed = pass(device, rule.allowed),
                    .banned_count = static_cast<unsigned>(rule.banned.size()),
                    .count = static_cast<unsigned>(count),
                    .top_k = static_cast<unsigned>(std::clamp<std::size_t>(rule.top_k, 1, logits.width)),
                    .top_p = rule.top_p,
                    .temperature = rule.temperature,
                    .least_logit = rule.least_logit(),
                    .penalties = pass(device, rule.penalties),
                    .penalty_count = static_cast<unsigned>(rule.penalties.size())};
  const std::size_t piece_count = pieces_of(count, Survey::piece_size);
  Piece* const pieces = device.scratch.take<Piece>(logits.count * piece_count);
  const auto threads_for = [&](std::size_t each, std::size_t most) {
    return std::min(round_up(pieces_of(count, each), warp_size), most);
  };
  launch(device, Survey{passed, logits, pieces}, {piece_count, logits.count}, across_block_bytes,
         threads_for(batch, Survey::block_threads));

  // Below this the reciprocal overflows, and only the best token has any weight.
  const bool draws = rule.temperature > 1e-30F;
  const std::size_t at_once = draws ? std::min<std::size_t>(logits.count, rows_drawn_at_once) : logits.count;
  const std::size_t threads = threads_for(draws ? 16 : Survey::piece_size, Sample::block_threads);
  const std::size_t room_for_a_row = round_up(count, threads);
  Ranked* const room = draws ? device.scratch.take<Ranked>(at_once * room_for_a_row) : nullptr;
  for (std::size_t first = 0; first < logits.count; first += at_once) {
    const Rows rows = logits.slice(first, std::min(at_once, logits.count - first));
    launch(device,
           Sample{passed,
                  rows,
                  pieces + first * piece_count,
                  piece_count,
                  picks + first,
                  room,
                  room_for_a_row,
                  {device, draws ? rule.draws.subspan(first, rows.count) : std::span<const double>()}},
           {rows.count}, across_block_bytes, threads);
  }
}
}  // namespace kernels::cuda
