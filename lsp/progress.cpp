#include "lsp/progress.h"

#include <algorithm>

namespace lsp {
void Progress::show(std::optional<Activity> activity) {
  if (task_ && (!activity || activity->title != task_->activity.title)) {
    task_->finished = true;
    if (task_->begun) send(router_, *task_, ReportProgress::Kind::end);
    task_.reset();
  }
  if (!activity || !enabled_) return;
  if (!task_) return start(*activity);

  activity->percentage = std::max(activity->percentage, task_->activity.percentage);
  if (*activity == task_->activity) return;
  task_->activity = *activity;
  if (task_->begun) send(router_, *task_, ReportProgress::Kind::report);
}

void Progress::start(Activity activity) {
  static std::size_t tasks_started = 0;
  task_ = std::make_shared<Task>(Task{"foretype-" + std::to_string(++tasks_started), std::move(activity)});
  router_.ask<CreateProgress>({task_->token}, [&router = router_, task = task_](bool agreed) {
    if (!agreed) return;
    task->begun = true;
    send(router, *task, ReportProgress::Kind::begin);
    if (task->finished) send(router, *task, ReportProgress::Kind::end);
  });
}

void Progress::send(Router& router, const Task& task, ReportProgress::Kind kind) {
  router.notify<ReportProgress>({task.token, kind, task.activity});
}
}  // namespace lsp
