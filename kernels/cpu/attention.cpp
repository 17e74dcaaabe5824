#include "kernels/cpu/attention.h"

#include <algorithm>
#include <cmath>

#include "kernels/cpu/kv_page.h"
#include "kernels/cpu/vector_ops.h"

namespace kernels::cpu {
namespace {
// Part of the summation order. The first splits are short, so that a short text has tasks for many threads too.
constexpr std::size_t short_splits = 16;
constexpr std::size_t short_split_tokens = block_size;
constexpr std::size_t split_tokens = 1024;
constexpr std::size_t short_splits_end = short_splits * short_split_tokens;
// Rows times splits that are in flight at once, which bounds the memory for partial results.
constexpr std::size_t row_splits = 2048;

std::size_t start_of_split(std::size_t split) {
  return split < short_splits ? split * short_split_tokens : short_splits_end + (split - short_splits) * split_tokens;
}

std::size_t splits_below(std::size_t position) {
  if (position <= short_splits_end) return (position + short_split_tokens - 1) / short_split_tokens;
  return short_splits + (position - short_splits_end + split_tokens - 1) / split_tokens;
}

// `parts` has one row for each split of one query.
void merge(float* out, Rows parts, std::size_t size) {
  float largest = parts[0][size];
  for (std::size_t split = 1; split < parts.count; ++split) largest = std::max(largest, parts[split][size]);
  float total = 0;
  for (std::size_t split = 0; split < parts.count; ++split) {
    parts[split][size] = std::exp(parts[split][size] - largest);
    total += parts[split][size] * parts[split][size + 1];
  }
  std::fill_n(out, size, 0.0F);
  for (std::size_t split = 0; split < parts.count; ++split)
    add_scaled(out, parts[split], parts[split][size] / total, size);
}
}  // namespace

void Attention::run(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
                    std::size_t first_position) {
  const std::size_t rows = queries.rows.count;
  const std::size_t step = std::max<std::size_t>(row_splits / splits_below(first_position + rows), 1);
  for (std::size_t first = 0; first < rows; first += step) {
    const std::size_t count = std::min(step, rows - first);
    run_slice(out.slice(first, count), queries.slice(first, count),
              gates ? std::optional(gates->slice(first, count)) : std::nullopt, cache, first_position + first);
  }
}

void Attention::run_slice(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
                          std::size_t first_position) {
  const PageLayout layout(cache.shape);
  const bool rotated = layout.quantized();
  const std::size_t size = queries.size;
  const std::size_t group = queries.count / cache.shape.heads;
  const std::size_t splits = splits_below(first_position + queries.rows.count);
  // Queries are ordered [KV head][row][head of its group], so that those which read the same keys are neighbours.
  const std::size_t per_kv_head = queries.rows.count * group;
  const std::size_t total = per_kv_head * cache.shape.heads;
  const auto locate = [&](const Heads& heads, std::size_t q) {
    return heads.at(q % per_kv_head / group, q / per_kv_head * group + q % group);
  };
  // The padding holds a partial result's two extra values, and keeps rows from sharing cache sets.
  const std::size_t stride = size + 16;
  const Rows prepared{queries_.reserve(total * stride), total, size, stride};
  const Rows partials{partials_.reserve(splits * total * stride), splits * total, stride};
  InputBlock* const blocks = layout.in_quads ? rounded_.reserve(total * blocks_in(size)) : nullptr;
  // Of the tile that starts with query `q`.
  const auto rounded = [&](std::size_t q) {
    return InputTile{blocks ? blocks + q * blocks_in(size) : nullptr,
                     std::min(tile_queries, per_kv_head - q % per_kv_head)};
  };

  pool_.run_batched(total, 4 * size, [&](std::size_t q) {
    std::fill_n(prepared[q], size, 0.0F);
    add_scaled(prepared[q], locate(queries, q), 1 / std::sqrt(static_cast<float>(size)), size);
    if (rotated) hadamard(prepared[q], size);
    if (!layout.in_quads) return;
    const Int8Kernels& int8 = *find_int8_kernels();
    const std::size_t row = q % per_kv_head % tile_queries;
    int8.quantize(rounded(q - row), row, {prepared[q], size}, int8.attention.rounding);
  });

  visible_.resize(per_kv_head);
  for (std::size_t q = 0; q < per_kv_head; ++q) visible_[q] = first_position + q / group + 1;
  tiles_.clear();
  for (std::size_t split = 0; split < splits; ++split) {
    for (std::size_t kv_head = 0; kv_head < cache.shape.heads; ++kv_head) {
      for (std::size_t first = 0; first < per_kv_head; first += tile_queries) {
        const std::size_t count = std::min(tile_queries, per_kv_head - first);
        const std::size_t q = kv_head * per_kv_head + first;
        const std::size_t end = std::min(start_of_split(split + 1), visible_[first + count - 1]);
        if (end <= start_of_split(split)) continue;
        tiles_.push_back({&cache, kv_head, prepared.slice(q, count), rounded(q), &visible_[first],
                          start_of_split(split), end, partials.slice(split * total + q, count)});
      }
    }
  }
  pool_.run(tiles_.size(), [&](std::size_t index) { attend_tile(tiles_[index]); });

  pool_.run_batched(total, (splits + 4) * size, [&](std::size_t q) {
    float* result = locate(out, q);
    merge(result, {partials[q], splits_below(visible_[q % per_kv_head]), stride, total * stride}, size);
    if (rotated) hadamard(result, size);
    if (gates) sigmoid_times(result, locate(*gates, q), size);
  });
}
}  // namespace kernels::cpu
