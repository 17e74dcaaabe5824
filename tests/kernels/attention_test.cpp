// The edges of the CPU's attention over q8_0 pages.
#include "tests/kernels/op_fixture.h"

namespace kernels::test {
namespace {
class AttentionTest : public OpTest {
 protected:
  // The queries are those of the last positions.
  Rows attend(Kernels& kernels, KvType type, Heads queries, Heads keys, Heads values) {
    const KvShape shape{type, keys.count, keys.size};
    const std::size_t page_bytes = kernels.page_bytes(shape);
    std::vector<std::byte*> pages((keys.rows.count + page_tokens - 1) / page_tokens);
    std::vector<std::byte> memory(pages.size() * page_bytes);
    for (std::size_t i = 0; i < pages.size(); ++i) pages[i] = &memory[i * page_bytes];
    const Heads out{random_rows(queries.rows.count, queries.rows.width), queries.count, queries.size};
    kernels.store_kv({shape, pages}, keys, values, 0);
    kernels.attend(out, queries, std::nullopt, {shape, pages}, keys.rows.count - queries.rows.count);
    return out.rows;
  }
  Heads random_heads(std::size_t rows, std::size_t count, std::size_t size) {
    return {random_rows(rows, count * size), count, size};
  }
};

// The cases end within a page, just past a block, and past the short splits. The widest head has two blocks.
TEST_P(AttentionTest, HoldsForSharpScoresAtAnyLengthAndHeadSize) {
  for (const auto& [tokens, size] : {std::pair<std::size_t, std::size_t>(9, 320), {260, 256}, {4100, 32}, {5125, 32}}) {
    constexpr std::size_t asked = 7;
    const Heads keys = random_heads(tokens, 1, size);
    const Heads values = random_heads(tokens, 1, size);
    const Heads queries = random_heads(asked, 8, size);
    reference->scale(queries.rows, 6);
    const Rows whole = attend(*three_threads, KvType::q8_0, queries, keys, values);
    EXPECT_LT(relative_error(whole, attend(*reference, KvType::f32, queries, keys, values)), 0.02) << tokens;
    const std::size_t seen = tokens - asked + 1;
    const Rows first =
        attend(*one_thread, KvType::q8_0, queries.slice(0, 1), keys.slice(0, seen), values.slice(0, seen));
    EXPECT_TRUE(same_bits(first, whole)) << tokens;
  }
}

TEST_P(AttentionTest, PassesOnAQueryKeyOrValueThatIsNotANumber) {
  for (std::size_t damaged = 0; damaged < 3; ++damaged) {
    const std::array inputs{random_heads(1, 1, 64), random_heads(300, 1, 64), random_heads(300, 1, 64)};
    inputs[damaged].rows[damaged * 140][5] = NAN;
    const Rows out = attend(*one_thread, KvType::q8_0, inputs[0], inputs[1], inputs[2]);
    EXPECT_TRUE(std::all_of(out[0], out[0] + out.width, [](float y) { return std::isnan(y); })) << damaged;
  }
}

INSTANTIATE_TEST_SUITE_P(Cpu, AttentionTest, testing::ValuesIn(cpu::usable_instruction_sets()), name_of_set);
}  // namespace
}  // namespace kernels::test
