#include "host/shared_settings.h"

#include <algorithm>
#include <utility>

#include "settings/values.h"

namespace host {
namespace {
// Keys that make sense only together come from one request. Empty for a key that each editor has for itself, as are
// those of a remote engine.
std::string_view group_of(std::string_view key) {
  if (key == "model" || key == "engine.mtp") return "model";
  if (key == "engine.url" || key == "engine.api_key" || key == "engine.timeout_seconds") return "";
  const bool is_shared = key == "chat.model" || key == "next_edit.model" || key == "threads" || key == "log.level" ||
                         key.starts_with("engine.") || key.starts_with("server.");
  return is_shared ? key : "";
}

bool has_wish(const settings::Settings& settings, const settings::SettingRow& row) {
  settings::Settings plain;
  if (row.default_value) settings::store_value(plain, row, std::string(*row.default_value), "default");
  return !std::holds_alternative<settings::SecretSetting>(row.type) && !agree_on(row, settings, plain);
}

const SettingsRequest& winner_of(std::string_view group, const std::list<SettingsRequest>& requests) {
  const auto winner = std::ranges::find_if(requests, [&](const SettingsRequest& request) {
    return std::ranges::any_of(settings::settings_table(), [&](const settings::SettingRow& row) {
      return group_of(row.key) == group && has_wish(request.settings, row);
    });
  });
  return winner == requests.end() ? requests.front() : *winner;
}
}  // namespace

bool agree_on(const settings::SettingRow& row, const settings::Settings& one, const settings::Settings& other) {
  return std::visit([&](const auto& type) { return one.*type.member == other.*type.member; }, row.type);
}

settings::Settings local_part(settings::Settings settings) {
  if (settings.engine_url) settings.model = settings.engine_mtp = std::nullopt;
  if (settings.engine_url || settings.chat_url) settings.chat_model.reset();
  settings.engine_url = settings.engine_api_key = settings.chat_url = settings.chat_api_key = std::nullopt;
  return settings;
}

bool SharedSettings::put(SettingsRequest request, bool newcomer_first) {
  const auto known = std::ranges::find(requests_, request.owner, &SettingsRequest::owner);
  const auto is_kept = [&](const settings::SettingRow& row) {
    return group_of(row.key).empty() || agree_on(row, known->settings, request.settings);
  };
  const void* owner = request.owner;
  if (known == requests_.end()) {
    requests_.insert(newcomer_first ? requests_.begin() : requests_.end(), std::move(request));
  } else if (std::ranges::all_of(settings::settings_table(), is_kept)) {
    *known = std::move(request);
    return !renewing_;
  } else {
    requests_.erase(known);
    requests_.push_front(std::move(request));
  }

  if (std::exchange(renewing_, true)) return false;
  const settings::Settings newest = std::ranges::find(requests_, owner, &SettingsRequest::owner)->settings;
  for (const SettingsRequest& other : std::list(requests_)) {
    const auto differs = [&](const settings::SettingRow& row) {
      return !group_of(row.key).empty() && has_wish(other.settings, row) && !agree_on(row, other.settings, newest);
    };
    if (other.renew && std::ranges::any_of(settings::settings_table(), differs)) other.renew();
  }
  renewing_ = false;
  return true;
}

bool SharedSettings::remove(const void* owner) {
  return requests_.remove_if([&](const SettingsRequest& request) { return request.owner == owner; }) > 0 &&
         !requests_.empty();
}

SettingsRequest SharedSettings::outcome() const {
  if (const auto final = std::ranges::find(requests_, true, &SettingsRequest::is_final); final != requests_.end())
    return *final;
  SettingsRequest outcome = winner_of("model", requests_);
  for (const settings::SettingRow& row : settings::settings_table()) {
    if (group_of(row.key).empty()) continue;
    const settings::Settings& winner = winner_of(group_of(row.key), requests_).settings;
    std::visit([&](const auto& type) { outcome.settings.*type.member = winner.*type.member; }, row.type);
  }
  // A GPU keeps room for the longest prompt. Without a limit, it keeps all that it can.
  for (const SettingsRequest& request : requests_) {
    std::optional<std::size_t>& tokens = outcome.settings.context_tokens;
    tokens =
        tokens && request.settings.context_tokens ? std::max(tokens, request.settings.context_tokens) : std::nullopt;
    outcome.settings.chat_context_tokens =
        std::max(outcome.settings.chat_context_tokens, request.settings.chat_context_tokens);
  }
  return outcome;
}

std::vector<const settings::SettingRow*> overruled(const settings::Settings& wanted,
                                                   const settings::Settings& in_force) {
  std::vector<const settings::SettingRow*> rows;
  for (const settings::SettingRow& row : settings::settings_table()) {
    if (group_of(row.key).empty() || row.key == "log.level" || row.key.starts_with("server.")) continue;
    if (has_wish(wanted, row) && !agree_on(row, wanted, in_force)) rows.push_back(&row);
  }
  return rows;
}
}  // namespace host
