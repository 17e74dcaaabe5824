// One of the editor's progress indicators.
#pragma once

#include <memory>
#include <optional>

#include "lsp/protocol/methods.h"
#include "lsp/rpc/router.h"

namespace lsp {
class Progress {
 public:
  explicit Progress(Router& router) : router_(router) {}

  // Until then nothing is sent: not every editor has an indicator.
  void enable() { enabled_ = true; }

  // A new title, or no activity, ends what was shown before. Under one title the percentage never falls.
  void show(std::optional<Activity> activity);

  [[nodiscard]] bool has_token(const std::string& token) const { return task_ && task_->token == token; }

 private:
  // Nothing may be reported under a token until the editor has agreed to it.
  struct Task {
    std::string token;
    Activity activity;
    bool begun = false;
    bool finished = false;
  };

  void start(Activity activity);
  static void send(Router& router, const Task& task, ReportProgress::Kind kind);

  Router& router_;
  bool enabled_ = false;
  std::shared_ptr<Task> task_;
};
}  // namespace lsp
