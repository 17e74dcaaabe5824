// The edges of the CPU's int8 product, against sums of decoded weights in double precision.
#include <gtest/gtest.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <vector>

#include "kernels/cpu/multiplier.h"
#include "tests/kernels/op_fixture.h"

namespace kernels::cpu {
namespace {
using Bytes = std::vector<std::uint8_t>;

class Int8ProductTest : public test::OpTest {
 protected:
  // Each block is one of a few, whose bytes `draw` gives and whose weights are neither huge nor all tiny.
  Bytes blocks(const WeightFormat& format, std::size_t weights, auto draw) {
    std::vector<Bytes> kinds;
    std::vector<float> values(format.block_weights);
    for (Bytes block(format.block_bytes); kinds.size() < 7;) {
      std::ranges::generate(block, draw);
      format.decode_block(values.data(), block.data());
      if (std::ranges::all_of(values, [](float w) { return std::abs(w) < 50; }) &&
          std::ranges::any_of(values, [](float w) { return std::abs(w) > 0.5F; }))
        kinds.push_back(block);
    }
    Bytes bytes;
    while (bytes.size() < format.bytes(weights)) {
      const Bytes& block = kinds[random() % kinds.size()];
      bytes.insert(bytes.end(), block.begin(), block.end());
    }
    return bytes;
  }

  static Matrix matrix_of(const WeightFormat& format, const Bytes& bytes, std::size_t width) {
    return {format.type, reinterpret_cast<const std::byte*>(bytes.data()), bytes.size() / format.bytes(width), width};
  }

  // With `rows` copies of `in`.
  std::vector<float> product(const Matrix& matrix, const std::vector<float>& in, std::size_t rows) {
    const std::vector<const float*> inputs(rows, in.data());
    std::vector<float> out(rows * matrix.outputs);
    multiplier_.start_batch();
    multiplier_.add_input(inputs, in.size());
    multiplier_.add_product({out.data(), rows, matrix.outputs}, matrix);
    multiplier_.run();
    return out;
  }

  // The product's relative error. A sum that cancels by chance counts at its usual size.
  double error(const WeightFormat& format, const Bytes& bytes, const std::vector<float>& in, std::size_t rows) {
    const Matrix matrix = matrix_of(format, bytes, in.size());
    const std::vector<float> out = product(matrix, in, rows);

    double wrong = 0;
    double size = 0;
    std::vector<float> weights(in.size());
    for (std::size_t o = 0; o < matrix.outputs; ++o) {
      decode(weights, format.type, matrix.row(o));
      double expected = 0;
      double squares = 0;
      for (std::size_t i = 0; i < in.size(); ++i) {
        const double term = static_cast<double>(weights[i]) * in[i];
        expected += term;
        squares += term * term;
      }
      for (std::size_t r = 0; r < rows; ++r) {
        wrong += std::pow(out[r * matrix.outputs + o] - expected, 2);
        size += std::max(expected * expected, squares);
      }
    }
    return std::sqrt(wrong / size);
  }

  std::vector<float> normal_inputs(std::size_t size, float deviation = 1) {
    std::vector<float> in(size);
    for (float& x : in) x = std::normal_distribution<float>(0, deviation)(random);
    return in;
  }

 private:
  ThreadPool pool_{1};
  RepackedWeights repacked_{pool_};
  Multiplier multiplier_{pool_, repacked_};
};

TEST_P(Int8ProductTest, CoversEveryQuantisedType) {
  for (const WeightFormat& format : weight_formats()) {
    EXPECT_EQ(find_int8_kernels()->product_for(format.type).has_value(), format.block_weights > 1) << format.name;
  }
}

// All bits set is the largest code of most types, and 127 that of Q8_0. These inputs need no rounding.
TEST_P(Int8ProductTest, NoSumSaturates) {
  for (const WeightFormat& format : weight_formats()) {
    if (format.block_weights == 1) continue;
    const unsigned largest = format.type == WeightType::q8_0 ? 0x7f : 0xff;
    const Bytes bytes = blocks(format, 16 * 256, [&] { return random() % 8 == 0 ? random() : largest; });
    // Bit i says whether input i of each 16 is zero: sums of 1 to 8 large inputs.
    for (const unsigned zeros : {0x0000, 0x1000, 0x3000, 0x3100, 0x3300, 0x1111, 0x5555, 0xfffe}) {
      for (const float value : {1.0F, -1.0F}) {
        std::vector<float> in(256);
        for (std::size_t i = 0; i < in.size(); ++i) in[i] = (zeros >> i % 16) % 2 == 1 ? 0 : value;
        for (const std::size_t rows : {1, 5}) {
          EXPECT_LT(error(format, bytes, in, rows), 1e-4) << format.name << ' ' << zeros << ' ' << value;
        }
      }
    }
  }
}

TEST_P(Int8ProductTest, RowsMayEndInsideABlockOfInputs) {
  for (const WeightFormat& format : weight_formats()) {
    if (format.block_weights != group_size) continue;
    for (const std::size_t width : {32, 224, 576}) {
      const Bytes bytes = blocks(format, 35 * width, [&] { return random(); });
      for (const std::size_t rows : {1, 7}) {
        EXPECT_LT(error(format, bytes, normal_inputs(width), rows), 0.015) << format.name << ' ' << width;
      }
    }
  }
}

// Real models have a few channels far above the rest. Here their weights are zero, so only the others count.
TEST_P(Int8ProductTest, AnOutlierCostsOtherGroupsLittlePrecision) {
  for (const WeightType type : {WeightType::q8_0, WeightType::q4_0}) {
    const WeightFormat& format = format_of(type);
    Bytes bytes = blocks(format, 64 * 256, [&] { return random(); });
    for (std::size_t at = 0; at < bytes.size(); at += format.bytes(256)) std::fill_n(&bytes[at], 2, 0);
    std::vector<float> in = normal_inputs(256);
    in[3] = 5000;
    EXPECT_LT(error(format, bytes, in, 2), 0.015) << format.name;
  }
}

TEST_P(Int8ProductTest, KeepsItsPrecisionAtAnyMagnitudeAndBesideZeros) {
  for (const WeightType type : {WeightType::q8_0, WeightType::q4_k}) {
    const WeightFormat& format = format_of(type);
    const Bytes bytes = blocks(format, 64 * 512, [&] { return random(); });
    for (const float deviation : {1e-25F, 1e25F}) {
      std::vector<float> in = normal_inputs(512, deviation);
      std::fill_n(in.begin(), 300, 0.0F);
      EXPECT_LT(error(format, bytes, in, 2), 0.015) << format.name << ' ' << deviation;
    }
  }
}

TEST_P(Int8ProductTest, PassesOnAnInputThatIsNotANumber) {
  for (const WeightFormat& format : weight_formats()) {
    const Bytes bytes = blocks(format, 16 * 512, [&] { return random(); });
    for (std::size_t at = 0; at < 512; at += 37) {
      std::vector<float> in = normal_inputs(512);
      in[at] = at % 2 == 0 ? NAN : -NAN;
      const std::vector<float> out = product(matrix_of(format, bytes, in.size()), in, 1 + at % 5);
      EXPECT_TRUE(std::ranges::all_of(out, [](float y) { return std::isnan(y); })) << format.name << ' ' << at;
    }
  }
}

// All but the portable one, which has no int8 path.
INSTANTIATE_TEST_SUITE_P(Cpu, Int8ProductTest, testing::ValuesIn(usable_instruction_sets().subspan(1)),
                         test::name_of_set);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(Int8ProductTest);
}  // namespace
}  // namespace kernels::cpu
