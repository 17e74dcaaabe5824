// The editor's progress indicator.
#include "lsp/progress.h"

#include <algorithm>

namespace lsp {
void Progress::show(std::optional<Activity> activity) {
  if (task_ && (!activity || activity->title != task_->activity.title)) {
    task_->finished = true;
    if (task_->begun) send(*task_, ReportProgress::Kind::end);
    task_.reset();
  }
  if (!activity || !enabled_) return;
  if (!task_) return start(*activity);

  activity->percentage = std::max(activity->percentage, task_->activity.percentage);
  if (*activity == task_->activity) return;
  task_->activity = *activity;
  if (task_->begun) send(*task_, ReportProgress::Kind::report);
}

void Progress::start(Activity activity) {
  task_ = std::make_shared<Task>(Task{"foretype-" + std::to_string(++tasks_started_), std::move(activity)});
  router_.ask<CreateProgress>({task_->token}, [this, task = task_](bool agreed) {
    if (!agreed) return;
    task->begun = true;
    send(*task, ReportProgress::Kind::begin);
    if (task->finished) send(*task, ReportProgress::Kind::end);
  });
}

void Progress::send(const Task& task, ReportProgress::Kind kind) {
  router_.notify<ReportProgress>({task.token, kind, task.activity});
}
}  // namespace lsp
