// How a pull tells of its work.
#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

namespace models {
struct Progress {
  std::string_view step;  // "fetching", "checking" or "converting".
  std::string_view file;
  std::size_t done_bytes = 0;
  std::size_t total_bytes = 0;
};

using OnProgress = std::function<void(const Progress&)>;
// Gets whole sentences for the user.
using OnNotice = std::function<void(const std::string&)>;
}  // namespace models
