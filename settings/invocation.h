// How an editor or a command started foretype: all that its settings depend on. The shared server was started
// otherwise.
#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "settings/settings.h"
#include "support/os/environment.h"

namespace settings {
struct Invocation {
  [[nodiscard]] static Invocation of_this_process(std::vector<std::string> flags);

  // As that process would read them, with these flags. Paths in the result no longer depend on its folder.
  [[nodiscard]] LoadedSettings settings(SettingSources sources = {}) const;

  std::vector<std::string> flags;  // Each is `key=value`, and has passed `check_flags`.
  std::filesystem::path folder;    // Empty if it has been deleted.
  support::Environment environment;
};
}  // namespace settings
