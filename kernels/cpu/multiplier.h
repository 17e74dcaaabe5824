// Runs a batch of matrix products: tiles and quantises their inputs, and shares their outputs among the threads.
#pragma once

#include <array>
#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "kernels/cpu/int8/product.h"
#include "kernels/cpu/repacked.h"
#include "kernels/cpu/scratch.h"
#include "kernels/cpu/thread_pool.h"

namespace kernels::cpu {
class Multiplier {
 public:
  Multiplier(ThreadPool& pool, const RepackedWeights& repacked) : pool_(pool), repacked_(repacked) {}

  // Forgets the last batch, which a failed allocation may have cut short.
  void start_batch();
  // Starts an input: rows gathered from anywhere, all `width` long. The span must last until `run` returns.
  void add_input(std::span<const float* const> rows, std::size_t width);
  // The same for neighbouring rows, once in a batch.
  void add_input(Rows rows);
  // A product with the latest input.
  void add_product(Rows out, const Matrix& weights);
  // Computes everything that was added to the batch.
  void run();

 private:
  struct Tile {
    std::span<const float* const> rows;
    std::size_t width;
    // For each `Rounding`. Those that no product wants have no rows.
    std::array<InputTile, std::size(roundings)> rounded;

    [[nodiscard]] InputTile& codes(Rounding rounding) { return rounded[static_cast<std::size_t>(rounding)]; }
  };
  struct RowToQuantize {
    Tile* tile;
    std::size_t row;
    Rounding rounding;
  };
  // One tile by some of a matrix's rows.
  struct Task {
    Rows out;
    Matrix weights;
    std::size_t tile;
    std::optional<Int8Product> int8_product;
    std::optional<Planes> planes;
  };

  void quantize_tiles();
  void cut_tasks();
  [[nodiscard]] static std::size_t cost_per_output(const Task& task);

  ThreadPool& pool_;
  const RepackedWeights& repacked_;
  const Int8Kernels* int8_ = find_int8_kernels();
  std::vector<Tile> tiles_;
  std::vector<const float*> neighbours_;
  std::span<const float* const> latest_rows_;
  std::size_t latest_input_ = 0;  // Its first tile.
  std::vector<Task> products_;
  std::vector<Task> tasks_;
  std::vector<RowToQuantize> rows_to_quantize_;
  Scratch<InputBlock> blocks_;
};
}  // namespace kernels::cpu
