// What keeps a file out of every prompt, judged by its name or by its text alone.
#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

namespace context_builder {
enum class Reason : std::uint8_t {
  ignored,
  link,
  secret,
  binary,
  generated,
  minified,
  too_large,
  unreadable,
  undecided
};

// Finishes the sentence "FILE is left out: ...".
[[nodiscard]] std::string_view describe(Reason reason);

// Of one part of a path.
[[nodiscard]] std::optional<Reason> judge_folder_name(std::string_view name);
[[nodiscard]] std::optional<Reason> judge_file_name(std::string_view name);

// Binary, generated or minified. Reads only the start of a long text.
[[nodiscard]] std::optional<Reason> judge_form(std::string_view text);
}  // namespace context_builder
