#include "kernels/cpu/repacked.h"

#include <algorithm>
#include <cstring>
#include <utility>

#include "kernels/cpu/scratch.h"
#include "support/round_up.h"

namespace kernels::cpu {
namespace {
// A few milliseconds, which is as long as a key may have to wait.
constexpr std::size_t repacked_piece_bytes = std::size_t{8} << 20;
// Small matrices share their huge pages. What is left of a stretch is never touched, so it takes no memory.
constexpr std::size_t least_stretch_bytes = std::size_t{128} << 20;

// Calls `move(place in the row, place in the planes, size)` for each piece of one row. The size is a type's constant.
void for_each_piece(const Planes& planes, const Matrix& matrix, std::size_t output, const Int8Kernels& int8,
                    auto move) {
  const WeightFormat& format = format_of(matrix.type);
  const std::size_t lines = format.block_bytes / 16;
  const bool has_half = format.block_bytes % 16 != 0;
  const std::size_t words_start = matrix.type == WeightType::q8_0 ? 2 : 0;
  const std::size_t half_start = words_start > 0 ? 0 : 16 * lines;
  const std::size_t row_blocks = matrix.inputs / format.block_weights;
  const std::size_t run = block_size / format.block_weights;
  const std::size_t lanes = int8.lanes;
  const std::size_t lane = output % lanes;
  const std::size_t vector = output % int8.strip_height / lanes;
  const std::size_t vectors = int8.strip_height / lanes;
  const std::size_t strip_start = output / int8.strip_height * vectors * row_blocks;
  for (std::size_t first = 0; first < row_blocks; first += run) {
    const std::size_t count = std::min(run, row_blocks - first);
    for (std::size_t i = 0; i < count; ++i) {
      const std::size_t in_row = (first + i) * format.block_bytes;
      const std::size_t index = strip_start + first * vectors + vector * count + i;
      for (std::size_t line = 0; line < lines; ++line) {
        const std::byte* words = planes.words + 4 * ((index * lines + line) * lanes + lane);
        for (std::size_t plane = 0; plane < 4; ++plane) {
          move(in_row + words_start + 16 * line + 4 * plane, words + plane * planes.apart, std::uint32_t{});
        }
      }
      if (has_half) move(in_row + half_start, planes.halves + 2 * (index * lanes + lane), std::uint16_t{});
    }
  }
}
}  // namespace

Planes from_output(const Planes& planes, const Matrix& matrix, std::size_t output) {
  const WeightFormat& format = format_of(matrix.type);
  const std::size_t blocks = output * (matrix.inputs / format.block_weights);
  return {planes.words + blocks * (format.block_bytes / 16 * 4), planes.apart,
          planes.halves + blocks * (format.block_bytes % 16)};
}

bool RepackedWeights::suits(const Matrix& matrix) const {
  const std::optional<Int8Product> product = int8_ ? int8_->product_for(matrix.type) : std::nullopt;
  return product && product->multiply_repacked && matrix.outputs % strip_rows == 0;
}

bool RepackedWeights::add_piece(const Matrix& matrix) {
  Copy& copy = copies_[matrix.data];
  if (!copy.planes.words) {
    const WeightFormat& format = format_of(matrix.type);
    const std::size_t blocks = matrix.outputs * matrix.inputs / format.block_weights;
    // Planes that lay whole pages apart would share their cache sets.
    const std::size_t apart = support::round_up(blocks * (format.block_bytes / 16 * 4), 4096) + 1024;
    std::byte* const room = take_room(4 * apart + blocks * (format.block_bytes % 16));
    copy.planes = {room, apart, room + 4 * apart};
  }
  const std::size_t strips = std::min(repacked_piece_bytes / (strip_rows * matrix.row_bytes()) + 1,
                                      (matrix.outputs - copy.outputs) / strip_rows);
  pool_.run(strips, [&](std::size_t strip) {
    const std::size_t first = copy.outputs + strip * strip_rows;
    for (std::size_t output = first; output < first + strip_rows; ++output) {
      for_each_piece(copy.planes, matrix, output, *int8_,
                     [row = matrix.row(output)](std::size_t in_row, const std::byte* place, auto piece) {
                       std::memcpy(const_cast<std::byte*>(place), row + in_row, sizeof piece);
                     });
    }
  });
  copy.outputs += strips * strip_rows;
  return copy.outputs < matrix.outputs;
}

std::byte* RepackedWeights::take_room(std::size_t bytes) {
  const std::size_t whole_lines = support::round_up(bytes, 64);
  if (whole_lines > room_.size()) {
    const std::size_t stretch = std::max(whole_lines, least_stretch_bytes);
    room_ = {stretches_.emplace_back(allocate(stretch)).get(), stretch};
  }
  return std::exchange(room_, room_.subspan(whole_lines)).data();
}

std::optional<Planes> RepackedWeights::find(const Matrix& matrix) const {
  const auto found = copies_.find(matrix.data);
  if (found == copies_.end() || matrix.outputs > found->second.outputs || matrix.outputs % strip_rows != 0)
    return std::nullopt;
  return found->second.planes;
}

void RepackedWeights::copy_row(std::byte* to, const Matrix& matrix, std::size_t output) const {
  if (const std::optional<Planes> planes = find(matrix)) {
    for_each_piece(*planes, matrix, output, *int8_, [to](std::size_t in_row, const std::byte* place, auto piece) {
      std::memcpy(to + in_row, place, sizeof piece);
    });
  } else {
    std::copy_n(matrix.row(output), matrix.row_bytes(), to);
  }
}
}  // namespace kernels::cpu
