// The constants of the GGUF container, shared by its reader and its writer.
#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "support/round_up.h"

namespace engine {
static_assert(std::endian::native == std::endian::little, "numbers are copied to and from the file as they are");

inline constexpr std::string_view gguf_magic = "GGUF";
inline constexpr std::uint32_t gguf_version = 3;
inline constexpr std::size_t gguf_default_alignment = 32;

// The values are the file's type ids.
enum class GgufValueType : std::uint32_t { u8, i8, u16, i16, u32, i32, f32, boolean, string, array, u64, i64, f64 };

using support::round_up;
}  // namespace engine
