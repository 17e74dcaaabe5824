// The settings that hold for a whole process, such as `model`, when each of its editors has its own idea of them.
#pragma once

#include <functional>
#include <list>
#include <string>
#include <vector>

#include "settings/table.h"

namespace host {
struct SettingsRequest {
  const void* owner = nullptr;
  settings::Settings settings;
  std::function<void()> renew;  // Has the owner read its settings again and repeat its request. May be empty.
  bool is_final = false;        // No other request counts beside it.
};

// Each setting goes to the first request that has not left it at its default. A newcomer comes last, so that opening a
// window reloads nothing; a request that changes comes first, so that a change always takes effect.
class SharedSettings {
 public:
  // Adds the request, or replaces its owner's. If it then disagrees with others, they are renewed, since they may stem
  // from a file that has changed. Says false when called from such a renewal: the outcome is then still open.
  bool put(SettingsRequest request, bool newcomer_first);
  // Says whether others are left whose outcome may now differ.
  bool remove(const void* owner);

  [[nodiscard]] bool is_empty() const { return requests_.empty(); }
  // There must be a request.
  [[nodiscard]] SettingsRequest outcome() const;

 private:
  std::list<SettingsRequest> requests_;
  bool renewing_ = false;
};

// What the settings say about the models on this machine. With a URL, `model` names one of that server's instead.
[[nodiscard]] settings::Settings local_part(settings::Settings settings);
[[nodiscard]] bool agree_on(const settings::SettingRow& row, const settings::Settings& one,
                            const settings::Settings& other);
// The keys about the model and the engine that `wanted` sets, and that are otherwise in `in_force`.
[[nodiscard]] std::vector<const settings::SettingRow*> overruled(const settings::Settings& wanted,
                                                                 const settings::Settings& in_force);
}  // namespace host
