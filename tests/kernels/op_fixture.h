// Seeded inputs for the op suite, and the back ends that it runs on.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>
#include <deque>
#include <random>
#include <vector>

#include "kernels/cpu/instruction_set.h"
#include "kernels/half.h"
#include "kernels/kernels.h"
#include "tests/reference/reference_kernels.h"

#ifdef FORETYPE_TEST_CUDA
#include "tests/cuda/mirror.h"
#endif

namespace kernels::test {
using cpu::InstructionSet;

inline std::string name_of_set(const testing::TestParamInfo<InstructionSet>& set) {
  std::string name(cpu::name_of(set.param));
  std::erase(name, '-');
  return name;
}

class OpTest : public testing::TestWithParam<InstructionSet> {
 protected:
  OpTest() {
    cpu::use_instruction_set(GetParam());
#ifdef FORETYPE_TEST_CUDA
    one_thread = three_threads = make_mirrored_gpu();
#else
    one_thread = make_cpu_kernels(1);
    three_threads = make_cpu_kernels(3);
#endif
  }
  ~OpTest() override { cpu::use_instruction_set(cpu::usable_instruction_sets().back()); }

  // The stride is odd, so that no op can count on alignment or on rows that touch.
  Rows random_rows(std::size_t count, std::size_t width) {
    return {random_floats(count * (width + 3)).data(), count, width, width + 3};
  }
  Rows copy_of(Rows rows) {
    const Rows copy = random_rows(rows.count, rows.width);
    for (std::size_t r = 0; r < rows.count; ++r) std::copy_n(rows[r], rows.width, copy[r]);
    return copy;
  }
  std::span<float> random_floats(std::size_t size, float low = -1, float high = 1) {
    std::vector<float>& values = floats_.emplace_back(size);
    for (float& value : values) value = std::uniform_real_distribution(low, high)(random);
    return values;
  }

  // Random bytes, which reach every code and every packed scale, drawn until the block's weights are near 1.
  Matrix random_matrix(WeightType type, std::size_t outputs, std::size_t inputs) {
    const WeightFormat& format = format_of(type);
    std::vector<std::uint8_t>& bytes = bytes_.emplace_back(format.bytes(outputs * inputs));
    std::vector<float> weights(format.block_weights);
    for (std::size_t at = 0; at < bytes.size();) {
      for (std::size_t i = 0; i < format.block_bytes; ++i) bytes[at + i] = random();
      format.decode_block(weights.data(), &bytes[at]);
      const auto small = [](float w) { return std::abs(w) < 2; };
      const auto visible = [](float w) { return std::abs(w) > 0.01; };
      if (std::ranges::all_of(weights, small) && std::ranges::any_of(weights, visible)) at += format.block_bytes;
    }
    return {type, reinterpret_cast<const std::byte*>(bytes.data()), outputs, inputs};
  }

  std::mt19937 random{1};
  std::unique_ptr<Kernels> reference = make_reference_kernels();
  std::shared_ptr<Kernels> one_thread;
  std::shared_ptr<Kernels> three_threads;

 private:
  std::deque<std::vector<float>> floats_;
  std::deque<std::vector<std::uint8_t>> bytes_;
};

inline double relative_error(Rows actual, Rows expected) {
  double error = 0;
  double size = 0;
  for (std::size_t r = 0; r < expected.count; ++r) {
    for (std::size_t i = 0; i < expected.width; ++i) {
      error += std::pow(actual[r][i] - expected[r][i], 2);
      size += std::pow(expected[r][i], 2);
    }
  }
  return std::sqrt(error / size);
}

inline bool same_bits(Rows a, Rows b) {
  for (std::size_t r = 0; r < a.count; ++r) {
    if (!std::ranges::equal(std::as_bytes(std::span(a[r], a.width)), std::as_bytes(std::span(b[r], b.width))))
      return false;
  }
  return true;
}

// Calls `visit(first, count)` for batches of 1, 2, 3, 5, 8, … rows.
inline void in_growing_batches(std::size_t rows, auto visit) {
  for (std::size_t first = 0, count = 1; first < rows; first += count, count += (count + 1) / 2) {
    visit(first, std::min(count, rows - first));
  }
}
}  // namespace kernels::test
