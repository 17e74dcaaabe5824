// Shows problems to the user, each of them once.
#include "lsp/notices.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "lsp/protocol/methods.h"

namespace lsp {
void Notices::set(Topic topic, std::vector<std::string> problems) {
  const bool is_warning = topic == Topic::setting_warnings;
  std::vector<std::string>& known = problems_[topic];
  for (const std::string& problem : problems) {
    if (std::ranges::count(known, problem) != 0) continue;
    spdlog::log(is_warning ? spdlog::level::warn : spdlog::level::err, "{}", problem);
    router_.notify<ShowMessage>(
        {is_warning ? ShowMessage::Type::warning : ShowMessage::Type::error, "foretype: " + problem});
  }
  known = std::move(problems);
}
}  // namespace lsp
