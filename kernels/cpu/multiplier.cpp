#include "kernels/cpu/multiplier.h"

#include <algorithm>
#include <utility>

#include "kernels/cpu/float_product.h"

namespace kernels::cpu {
namespace {
// A tile of inputs is read once for each strip of weights, so it must stay in a core's second-level cache.
constexpr std::size_t tile_values = 131072;
// Fetching and unpacking a weight costs about as much as using it on this many rows.
constexpr std::size_t fetch_cost = 5;
// In multiply-adds: about five microseconds.
constexpr std::size_t smallest_task = 400'000;
constexpr std::size_t tasks_for_each_thread = 24;

// A last strip that is not whole is filled up with zeros.
void multiply(const Int8Product& product, Rows out, const Matrix& weights, const InputTile& in,
              const std::byte* upcoming) {
  const std::size_t left_over = weights.outputs % strip_rows;
  const std::size_t whole = weights.outputs - left_over;
  if (whole > 0) product.multiply(out, weights.slice(0, whole), in, upcoming);
  if (left_over == 0) return;

  std::vector<std::byte> padded(strip_rows * weights.row_bytes());
  std::copy_n(weights.row(whole), left_over * weights.row_bytes(), padded.begin());
  float results[tile_rows][strip_rows];
  product.multiply({results[0], in.rows, strip_rows}, {weights.type, padded.data(), strip_rows, weights.inputs}, in,
                   upcoming);
  for (std::size_t row = 0; row < in.rows; ++row) std::copy_n(results[row], left_over, out[row] + whole);
}
}  // namespace

void Multiplier::start_batch() {
  tiles_.clear();
  latest_rows_ = {};
  products_.clear();
}

void Multiplier::add_input(std::span<const float* const> rows, std::size_t width) {
  // A lone token is rounded once for all its experts.
  if (std::ranges::equal(rows, std::exchange(latest_rows_, rows)) && !rows.empty() && tiles_.back().width == width)
    return;
  latest_input_ = tiles_.size();
  const std::size_t most = std::clamp<std::size_t>(tile_values / width, 16, tile_rows);
  for (std::size_t left = (rows.size() + most - 1) / most; left > 0; --left) {
    const std::size_t count = rows.size() / left;
    tiles_.push_back({rows.first(count), width});
    rows = rows.subspan(count);
  }
}

void Multiplier::add_input(Rows rows) {
  neighbours_.resize(rows.count);
  for (std::size_t r = 0; r < rows.count; ++r) neighbours_[r] = rows[r];
  add_input(neighbours_, rows.width);
}

void Multiplier::add_product(Rows out, const Matrix& weights) {
  const std::optional<Int8Product> int8_product = int8_ ? int8_->product_for(weights.type) : std::nullopt;
  const std::optional<Planes> planes = repacked_.find(weights);
  for (std::size_t index = latest_input_, first = 0; index < tiles_.size(); ++index) {
    Tile& tile = tiles_[index];
    if (int8_product) tile.codes(int8_product->rounding).rows = tile.rows.size();
    products_.push_back({out.slice(first, tile.rows.size()), weights, index, int8_product, planes});
    first += tile.rows.size();
  }
}

void Multiplier::run() {
  quantize_tiles();
  cut_tasks();
  pool_.run(tasks_.size(), [&](std::size_t index) {
    const Task& task = tasks_[index];
    if (!task.int8_product) return float_product(task.out, task.weights, tiles_[task.tile].rows);
    const InputTile& in = tiles_[task.tile].codes(task.int8_product->rounding);
    if (task.planes) return task.int8_product->multiply_repacked(task.out, *task.planes, task.weights.inputs, in);
    const bool next_is_mapped = index + 1 < tasks_.size() && !tasks_[index + 1].planes;
    multiply(*task.int8_product, task.out, task.weights, in, next_is_mapped ? tasks_[index + 1].weights.data : nullptr);
  });
}

void Multiplier::quantize_tiles() {
  std::size_t total = 0;
  for (const Tile& tile : tiles_) {
    for (const InputTile& codes : tile.rounded) total += codes.rows * blocks_in(tile.width);
  }
  if (total == 0) return;
  InputBlock* blocks = blocks_.reserve(total);
  rows_to_quantize_.clear();
  for (Tile& tile : tiles_) {
    for (const Rounding rounding : roundings) {
      InputTile& codes = tile.codes(rounding);
      codes.blocks = blocks;
      blocks += codes.rows * blocks_in(tile.width);
      for (std::size_t row = 0; row < codes.rows; ++row) rows_to_quantize_.push_back({&tile, row, rounding});
    }
  }
  pool_.run_batched(rows_to_quantize_.size(), total * block_size / rows_to_quantize_.size(), [&](std::size_t index) {
    const auto [tile, row, rounding] = rows_to_quantize_[index];
    int8_->quantize(tile->codes(rounding), row, {tile->rows[row], tile->width}, rounding);
  });
}

std::size_t Multiplier::cost_per_output(const Task& task) {
  return task.weights.inputs * (task.out.count + fetch_cost) * (task.int8_product ? 1 : 2);
}

// A thread takes neighbouring tasks, so short ones cost it no streaming, and they let the threads finish together.
void Multiplier::cut_tasks() {
  std::size_t cost = 0;
  for (const Task& product : products_) cost += product.weights.outputs * cost_per_output(product);
  const std::size_t share = std::max(cost / (tasks_for_each_thread * pool_.size()), smallest_task);
  tasks_.clear();
  for (const Task& product : products_) {
    const std::size_t step = product.int8_product ? strip_rows : float_outputs_at_once;
    const std::size_t most = std::max<std::size_t>(share / cost_per_output(product) / step, 1) * step;
    for (std::size_t first = 0; first < product.weights.outputs; first += most) {
      const std::size_t count = std::min(most, product.weights.outputs - first);
      tasks_.push_back(
          {product.out.columns(first, count), product.weights.slice(first, count), product.tile, product.int8_product});
      if (product.planes) tasks_.back().planes = from_output(*product.planes, product.weights, first);
    }
  }
}
}  // namespace kernels::cpu
