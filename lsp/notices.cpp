#include "lsp/notices.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "lsp/protocol/methods.h"

namespace lsp {
void Notices::set(Topic topic, std::vector<std::string> problems) {
  const bool is_warning = topic == Topic::setting_warnings || topic == Topic::folder_settings ||
                          topic == Topic::unread_folder || topic == Topic::overruled || topic == Topic::gpu ||
                          topic == Topic::memory;
  const bool is_in_status = topic == Topic::model || topic == Topic::gpu || topic == Topic::warming;
  std::vector<std::string>& known = problems_[topic];
  for (const std::string& problem : problems) {
    // A server's failure comes up both in a suggestion and in the status.
    const auto has_it = [&](const auto& entry) { return std::ranges::count(entry.second, problem) != 0; };
    if (std::ranges::any_of(problems_, has_it)) continue;
    spdlog::log(is_warning ? spdlog::level::warn : spdlog::level::err, "{}", problem);
    if (is_in_status && editor_shows_status_) continue;
    router_.notify<ShowMessage>(
        {is_warning ? ShowMessage::Type::warning : ShowMessage::Type::error, "foretype: " + problem});
  }
  known = std::move(problems);
}
}  // namespace lsp
