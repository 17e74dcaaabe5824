// What the unpackers are made of.
//
// An unpacker reads the same block of several matrix rows, with one row in each 32-bit lane, and tells a sink of up to
// four groups of 32 weights at a time:
//   sink.quad(group, i, codes)               weights 4i to 4i + 3, a byte each; ascending within a group
//   sink.scale(group, part, factor, offset)  after that part's quads; ascending by group, then by part
//   sink.advance(groups)                     these groups are complete, and the next is group 0 again
// A weight is `factor · code − offset`, or, where no offset is given, `factor · (code − code_of_zero)`.
#pragma once

namespace kernels::cpu {
namespace {
// Blocks have 32 weights or 256.
constexpr std::size_t groups_in_block(std::size_t block_bytes) {
  return block_bytes < 2 * group_size ? 1 : block_groups;
}

// What the product must know of a type: a block's size, the most bits in a code, and how many scales a group has.
template <std::size_t BlockBytes, int CodeBits, int PartCount = 1>
struct WithOffsets {
  static constexpr std::size_t size_in_bytes = BlockBytes;
  using Dot = DotFor<CodeBits, PartCount, false>;
};

template <std::size_t BlockBytes, int CodeBits, int PartCount = 1>
struct Centred {
  static constexpr std::size_t size_in_bytes = BlockBytes;
  using Dot = DotFor<CodeBits, PartCount, true>;
  static constexpr int code_of_zero = Dot::code_of_zero;

  // From codes in which `zero` stands for nothing.
  static HWY_INLINE Lanes recentre(Lanes codes, int zero) { return add_bytes(codes, code_of_zero - zero); }
};

// Byte 0 to 3 of each lane.
HWY_INLINE Floats unsigned_byte(Lanes lanes, int index) {
  return to_floats(shuffle(lanes, lane_starts() | (0x80808000 | index)));
}
HWY_INLINE Floats signed_byte(Lanes lanes, int index) {
  return to_floats(as<Lanes>(as<Integers>(lanes << (24 - 8 * index)) >> 24));
}

// The first four bytes of each row's block, and the last four before `end`.
HWY_INLINE Lanes first_lanes(const Blocks& blocks) {
  Lanes head[4];
  transpose16(head, blocks, 0);
  return head[0];
}
HWY_INLINE Lanes last_lanes(const Blocks& blocks, std::size_t end) {
  Lanes tail[4];
  transpose16(tail, blocks, end - 16);
  return tail[3];
}

// The types that can be repacked read their blocks through these alone.

// `Count` words of each row's block, from byte `at`.
template <std::size_t Count>
HWY_INLINE auto words_at(const Blocks& blocks, std::size_t at) {
  struct {
    Lanes words[Count];
    HWY_INLINE Lanes operator[](std::size_t i) const { return words[i]; }
  } transposed;
  Count == 4 ? transpose16(transposed.words, blocks, at) : transpose32(transposed.words, blocks, at);
  return transposed;
}
// Each is loaded whenever it is used, which leaves the registers to the sums.
template <std::size_t Count>
HWY_INLINE auto words_at(const RepackedBlocks& blocks, std::size_t at) {
  struct {
    const RepackedBlocks& blocks;
    std::size_t first;
    HWY_INLINE Lanes operator[](std::size_t i) const {
      return load_lanes(blocks.plane(i % 4) + (first + i / 4) * sizeof(Lanes));
    }
  } words{blocks, at / 16};
  return words;
}

// The f16 at the start or the end of a block that is two bytes longer than its words.
HWY_INLINE Floats odd_half(const Blocks& blocks, std::size_t at) {
  return at == 0 ? half_at(first_lanes(blocks), 0) : half_at(last_lanes(blocks, at + 2), 1);
}
HWY_INLINE Floats odd_half(const RepackedBlocks& blocks, std::size_t /*at*/) { return load_halves(blocks.halves()); }
}  // namespace
}  // namespace kernels::cpu
