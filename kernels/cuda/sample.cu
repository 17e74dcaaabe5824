// Picks tokens on the GPU, so that a step sends back eight bytes a row and not a megabyte of logits.
#include <algorithm>

#include "kernels/cuda/kernel.cuh"

namespace kernels::cuda {
namespace {
constexpr std::size_t rows_drawn_at_once = 8;

// What changes from step to step.
struct Rule {
  const std::int32_t* banned;
  const std::int32_t* allowed;
  const double* draws;
  unsigned banned_count;
  unsigned allowed_count;
  unsigned top_k;
  float top_p;
  float temperature;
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
    for (unsigned i = 0; i < count; ++i) {
      const Ranked candidate = own[i * blockDim.x];
      if (candidate >= last) sum += by_weight ? candidate >> index_bits : 1;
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

// A block for each row.
struct Sample {
  static constexpr const char* name = "sample";
  static constexpr int block_threads = 1024;
  const Rule* passed_rule;
  Rows logits;
  Pick* picks;
  Ranked* room;  // Null for a greedy pick.
  std::size_t room_for_a_row;

  DEVICE void operator()() const {
    const Rule rule = *passed_rule;
    float* row = logits[blockIdx.x];
    for (unsigned i = threadIdx.x; i < rule.banned_count; i += blockDim.x) row[rule.banned[i]] = -INFINITY;
    __syncthreads();
    const unsigned count = rule.allowed_count > 0 ? rule.allowed_count : static_cast<unsigned>(logits.width);
    const auto token = [&](unsigned i) {
      return rule.allowed_count > 0 ? rule.allowed[i] : static_cast<std::int32_t>(i);
    };

    Ranked best = 0;
#pragma unroll 8
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) best = Larger()(best, ranked(row[token(i)], i));
    unsigned index = index_of(across_block(best, Larger()));
    const float largest = row[token(index)];
    float total = 0;
#pragma unroll 8
    for (unsigned i = threadIdx.x; i < count; i += blockDim.x) total += __expf(row[token(i)] - largest);
    total = across_block(total, Plus());

    if (room && total < INFINITY) {
      Candidates candidates{room + blockIdx.x * room_for_a_row + threadIdx.x};
      for (unsigned i = threadIdx.x; i < count; i += blockDim.x) {
        const float scaled = __fdividef(row[token(i)] - largest, rule.temperature);
        if (scaled > negligible_logit) candidates.add(__expf(scaled), i);
      }
      Ranked last = rule.top_k < count ? candidates.reaching(rule.top_k, false) : 0;
      if (rule.top_p < 1) last = candidates.reaching_share(rule.top_p, last);
      index = static_cast<unsigned>(~candidates.reaching_share(rule.draws[blockIdx.x], last) & Candidates::index_mask);
    }
    if (threadIdx.x == 0) picks[blockIdx.x] = {token(index), row[token(index)] - largest - logf(total)};
  }
};
}  // namespace

void sample(Device& device, std::span<Pick> host_picks, Rows logits, const SamplingRule& rule) {
  // Below this the reciprocal overflows, and only the best token has any weight.
  const bool draws = rule.temperature > 1e-30F;
  const std::size_t at_once = draws ? std::min(logits.count, rows_drawn_at_once) : logits.count;
  const std::size_t threads =
      std::min<std::size_t>(round_up(pieces_of(logits.width, 16), warp_size), Sample::block_threads);
  const std::size_t room_for_a_row = round_up(logits.width, threads);
  Pick* picks = device.scratch.take<Pick>(logits.count);
  Ranked* room = draws ? device.scratch.take<Ranked>(at_once * room_for_a_row) : nullptr;

  Queue& queue = device.queue;
  Rule passed{.banned = queue.pass_list(rule.banned),
              .allowed = queue.pass_list(rule.allowed),
              .draws = queue.pass_list(rule.draws),
              .banned_count = static_cast<unsigned>(rule.banned.size()),
              .allowed_count = static_cast<unsigned>(rule.allowed.size()),
              .top_k = static_cast<unsigned>(std::clamp<std::size_t>(rule.top_k, 1, logits.width)),
              .top_p = rule.top_p,
              .temperature = rule.temperature};
  for (std::size_t first = 0; first < logits.count; first += at_once, passed.draws += at_once) {
    const Rows rows = logits.slice(first, std::min(at_once, logits.count - first));
    launch(device, Sample{queue.pass_one(passed), rows, picks + first, room, room_for_a_row}, {rows.count},
           across_block_bytes, threads);
  }
  download(device, as_row(host_picks.data(), host_picks.size_bytes()), as_row(picks, host_picks.size_bytes()));
}
}  // namespace kernels::cuda
