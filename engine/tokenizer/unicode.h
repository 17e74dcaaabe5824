// What the tokenizer needs of Unicode: validity, NFC, and the alphabet in which vocabularies spell bytes.
#pragma once

#include <cstddef>
#include <string>
#include <string_view>

namespace engine {
// How many bytes at the start of `text` begin no character.
[[nodiscard]] std::size_t invalid_utf8_length(std::string_view text);

[[nodiscard]] std::string to_nfc(std::string_view valid_text);

// Vocabularies spell each byte as one visible character: a space is "Ġ". Anything else in `spelling` is copied.
void append_spelled_bytes(std::string& bytes, std::string_view spelling);
}  // namespace engine
