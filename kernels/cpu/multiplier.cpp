#include "kernels/cpu/multiplier.h"

#include <algorithm>

#include "kernels/cpu/float_product.h"

namespace kernels::cpu {
namespace {
// A tile of inputs is read once for each strip of weights, so it must stay in a core's second-level cache.
constexpr std::size_t kTileValues = 131072;
// Tasks start on multiples of this many outputs, so that two threads never write to one cache line.
constexpr std::size_t kOutputStep = 16;
// Fetching and unpacking a weight costs about as much as using it on this many rows.
constexpr std::size_t kFetchCost = 5;
// In multiply-adds: about five microseconds.
constexpr std::size_t kSmallestTask = 400'000;
}  // namespace

void Multiplier::add_input(std::span<const float* const> rows, std::size_t width) {
  latest_input_ = tiles_.size();
  const std::size_t most = std::clamp<std::size_t>(kTileValues / width, 16, kTileRows);
  for (std::size_t left = (rows.size() + most - 1) / most; left > 0; --left) {
    const std::size_t count = rows.size() / left;
    tiles_.push_back({rows.first(count), width});
    rows = rows.subspan(count);
  }
}

void Multiplier::add_product(Rows out, const Matrix& weights) {
  const Int8Kernels::Product int8_product = int8_ ? int8_->product_for(weights.type) : nullptr;
  for (std::size_t index = latest_input_, first = 0; index < tiles_.size(); ++index) {
    Tile& tile = tiles_[index];
    tile.quantized |= int8_product != nullptr;
    products_.push_back({out.slice(first, tile.rows.size()), weights, index, int8_product});
    first += tile.rows.size();
  }
}

void Multiplier::run() {
  quantize_tiles();
  cut_tasks();
  pool_.run(tasks_.size(), [&](std::size_t index) {
    const Task& task = tasks_[index];
    if (task.int8_product) {
      task.int8_product(task.out, task.weights, tiles_[task.tile].codes);
    } else {
      float_product(task.out, task.weights, tiles_[task.tile].rows);
    }
  });
  tiles_.clear();
  products_.clear();
}

void Multiplier::quantize_tiles() {
  std::size_t total = 0;
  for (const Tile& tile : tiles_) total += tile.quantized ? tile.rows.size() * tile.width / kGroupSize : 0;
  if (total == 0) return;
  InputGroup* groups = groups_.reserve(total);
  rows_to_quantize_.clear();
  for (std::size_t used = 0; Tile& tile : tiles_) {
    if (!tile.quantized) continue;
    tile.codes = {groups + used, tile.rows.size()};
    used += tile.rows.size() * tile.width / kGroupSize;
    for (std::size_t row = 0; row < tile.rows.size(); ++row) rows_to_quantize_.emplace_back(&tile, row);
  }
  pool_.run_batched(rows_to_quantize_.size(), total * kGroupSize / rows_to_quantize_.size(), [&](std::size_t index) {
    const auto [tile, row] = rows_to_quantize_[index];
    int8_->quantize(tile->codes, row, {tile->rows[row], tile->width});
  });
}

std::size_t Multiplier::cost_per_output(const Task& task) {
  return task.weights.inputs * (task.out.count + kFetchCost) * (task.int8_product ? 1 : 2);
}

// Long runs of weights stream best, and short ones let the threads finish together: tasks shrink as the work runs out.
void Multiplier::cut_tasks() {
  std::size_t cost_left = 0;
  for (const Task& product : products_) cost_left += product.weights.outputs * cost_per_output(product);
  tasks_.clear();
  for (const Task& product : products_) {
    const std::size_t unit = cost_per_output(product);
    for (std::size_t first = 0; first < product.weights.outputs;) {
      const std::size_t share = std::max(cost_left / (2 * pool_.size()), kSmallestTask);
      const std::size_t count =
          std::min((share / unit / kOutputStep + 1) * kOutputStep, product.weights.outputs - first);
      tasks_.push_back(
          {product.out.columns(first, count), product.weights.slice(first, count), product.tile, product.int8_product});
      first += count;
      cost_left -= count * unit;
    }
  }
}
}  // namespace kernels::cpu
