// The editor's progress indicator.
#pragma once

#include <cstddef>
#include <memory>
#include <optional>

#include "lsp/protocol/methods.h"
#include "lsp/router.h"

namespace lsp {
class Progress {
 public:
  explicit Progress(Router& router) : router_(router) {}

  // Until then nothing is sent: not every editor has an indicator.
  void enable() { enabled_ = true; }

  // A new title, or no activity, ends what was shown before. Under one title the percentage never falls.
  void show(std::optional<Activity> activity);

 private:
  // Nothing may be reported under a token until the editor has agreed to it.
  struct Task {
    std::string token;
    Activity activity;
    bool begun = false;
    bool finished = false;
  };

  void start(Activity activity);
  void send(const Task& task, ReportProgress::Kind kind);

  Router& router_;
  bool enabled_ = false;
  std::size_t tasks_started_ = 0;
  std::shared_ptr<Task> task_;
};
}  // namespace lsp
