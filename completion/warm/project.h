// What the editors on one workspace and one model have in common: the budget and the pack. No unsaved text is here.
#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>

#include "completion/prompt/builder.h"
#include "completion/warm/pack_store.h"
#include "context_builder/repository.h"

namespace completion {
// Any thread may use it.
class Project {
 public:
  struct Plan {
    std::shared_ptr<const Builder> builder;
    PackFile pack_file;
  };

  // A pack, and what it was made from, unless that was in an earlier run.
  struct Edition {
    std::shared_ptr<const PackLayer> layer;
    std::optional<context_builder::Focus> focus;
    std::optional<std::uint64_t> revision;
  };

  Project(std::vector<std::filesystem::path> folders, Options options);

  // These two are slow, and editors take turns at them. They give up the wait if `stop` is requested.
  // The first call chooses the order and the budget, and publishes the pack of the last run.
  [[nodiscard]] std::optional<Plan> plan(engine::Engine& engine, const std::stop_token& stop);
  // Publishes what `make` gives, if anything. It is not called if there is a later edition than `seen`.
  void revise(const std::shared_ptr<const Edition>& seen, const std::function<std::optional<Edition>()>& make,
              const std::stop_token& stop);

  // Null if there is none.
  [[nodiscard]] std::shared_ptr<const Edition> latest() const;
  // Says whether the pack file must be written for it to hold this layer, and counts on the caller to do so.
  [[nodiscard]] bool remember(const std::shared_ptr<const PackLayer>& layer);

  // The editor that was last typed in leads: the pack follows its focus.
  void lead(const void* editor) { leader_ = editor; }
  void leave(const void* editor) { leader_.compare_exchange_strong(editor, nullptr); }
  [[nodiscard]] bool may_lead(const void* editor) const { return leader_ == editor || leader_ == nullptr; }

 private:
  void publish(Edition edition);

  const std::vector<std::filesystem::path> folders_;
  const Options options_;
  std::atomic<const void*> leader_ = nullptr;

  std::mutex turn_;
  std::optional<Plan> plan_;

  mutable std::mutex mutex_;  // Guards what follows.
  std::shared_ptr<const Edition> latest_;
  std::shared_ptr<const PackLayer> remembered_;
};
}  // namespace completion
