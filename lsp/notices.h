// Shows problems to the user, each of them once.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "lsp/rpc/router.h"

namespace lsp {
class Notices {
 public:
  enum class Topic {
    setting_warnings,
    setting_errors,
    folder_settings,
    unread_folder,
    overruled,
    model,
    gpu,
    memory,
    warming,
    completion,
    next_edit,
    protocol
  };

  explicit Notices(Router& router) : router_(router) {}

  // These are now the topic's problems. Those that it did not have before are logged and shown.
  void set(Topic topic, std::vector<std::string> problems);

  // For an editor that shows the status itself: what the status holds is from now on only logged.
  void leave_status_to_editor() { editor_shows_status_ = true; }

 private:
  Router& router_;
  bool editor_shows_status_ = false;
  std::map<Topic, std::vector<std::string>> problems_;
};
}  // namespace lsp
