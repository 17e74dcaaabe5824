// Repacked weights, and products for a few outputs, give the bits of the plain product.
#include "kernels/cpu/cpu_kernels.h"
#include "tests/kernels/op_fixture.h"

namespace kernels::test {
namespace {
class RepackedTest : public OpTest {
 protected:
  // Whatever still reads the original is then wrong.
  Matrix repacked_copy_of(const Matrix& matrix) {
    std::vector<std::byte>& bytes = copies_.emplace_back(matrix.bytes().begin(), matrix.bytes().end());
    const Matrix copy{matrix.type, bytes.data(), matrix.outputs, matrix.inputs};
    EXPECT_TRUE(repacker->can_repack(copy));
    while (repacker->repack_piece(copy)) {
    }
    std::ranges::fill(bytes, std::byte{0});
    return copy;
  }

  static constexpr std::array<std::pair<WeightType, std::size_t>, 5> types_and_widths{{{WeightType::q8_0, 32},
                                                                                       {WeightType::q8_0, 608},
                                                                                       {WeightType::q4_k, 512},
                                                                                       {WeightType::q5_k, 256},
                                                                                       {WeightType::q6_k, 768}}};
  std::unique_ptr<cpu::BackEnd> repacker = cpu::make_back_end(3);

 private:
  std::deque<std::vector<std::byte>> copies_;
};

TEST_P(RepackedTest, ProjectsAndEmbedsAsTheOriginalDoes) {
  for (const auto& [type, width] : types_and_widths) {
    SCOPED_TRACE(format_of(type).name);
    const Matrix original = random_matrix(type, 160, width);
    const Matrix copy = repacked_copy_of(original);
    const Rows in = random_rows(70, width);
    const Rows expected = random_rows(70, 160);
    one_thread->project({{{expected, original}}}, in);
    for (const std::size_t rows : {1, 2, 3, 4, 5, 7, 70}) {
      // Drafts use the first rows of the head.
      for (const std::size_t outputs : {160, 64}) {
        const Rows actual = random_rows(rows, outputs);
        repacker->project({{{actual, copy.slice(0, outputs)}}}, in.slice(0, rows));
        EXPECT_TRUE(same_bits(actual, expected.columns(0, outputs))) << rows << ' ' << outputs;
      }
    }

    const std::array tokens{0, 159, 9, 16, 47};
    const Rows looked_up = random_rows(tokens.size(), width);
    const Rows decoded = random_rows(tokens.size(), width);
    repacker->embed(looked_up, copy, tokens);
    reference->embed(decoded, original, tokens);
    EXPECT_TRUE(same_bits(looked_up, decoded));
  }
}

TEST_P(RepackedTest, ComputesOnlyTheOutputsThatAreAskedFor) {
  const std::array wanted{3, 4, 77, 159};
  for (const auto& [type, width] : types_and_widths) {
    const Matrix original = random_matrix(type, 160, width);
    const Rows in = random_rows(1, width);
    const Rows all = random_rows(1, 160);
    one_thread->project({{{all, original}}}, in);
    for (const Matrix& matrix : {original, repacked_copy_of(original)}) {
      const Rows actual = random_rows(1, 160);
      const Rows expected = copy_of(actual);
      for (const std::int32_t output : wanted) expected[0][output] = all[0][output];
      repacker->project_some(actual, matrix, wanted, in);
      EXPECT_TRUE(same_bits(actual, expected)) << format_of(type).name;
    }
  }
}

TEST_P(RepackedTest, ALargeMatrixIsUsableBetweenItsPieces) {
  const Matrix rows = random_matrix(WeightType::q8_0, 33, 256);
  std::vector<std::byte> bytes;
  for (int i = 0; i < 1024; ++i) bytes.insert(bytes.end(), rows.bytes().begin(), rows.bytes().end());
  const Matrix large{rows.type, bytes.data(), 1024 * rows.outputs, rows.inputs};
  const Rows in = random_rows(1, 256);
  const Rows expected = random_rows(1, large.outputs);
  one_thread->project({{{expected, large}}}, in);
  std::size_t pieces = 0;
  for (bool more = true; more; ++pieces) {
    more = repacker->repack_piece(large);
    const Rows actual = random_rows(1, large.outputs);
    repacker->project({{{actual, large}}}, in);
    EXPECT_TRUE(same_bits(actual, expected));
  }
  EXPECT_GT(pieces, 1);
}

// All but the portable one, which has no int8 path.
INSTANTIATE_TEST_SUITE_P(Cpu, RepackedTest, testing::ValuesIn(cpu::usable_instruction_sets().subspan(1)), name_of_set);
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(RepackedTest);
}  // namespace
}  // namespace kernels::test
