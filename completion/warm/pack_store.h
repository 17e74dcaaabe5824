// What is remembered between runs, so that a restart builds the same prompt and the engine's saved state serves it.
#pragma once

#include <cstddef>
#include <filesystem>
#include <optional>
#include <span>
#include <stop_token>
#include <vector>

#include "completion/options.h"
#include "completion/suggest/order_trial.h"
#include "context_builder/pack.h"
#include "engine/engine.h"

namespace completion {
// The size of the prompt: the user's, or else the default for this machine, which is measured only once. Either is cut
// to what the model can hold. May block for a second.
[[nodiscard]] std::size_t choose_budget(engine::Engine& engine, const Options& options);

struct OrderChoice {
  Order order;
  std::vector<OrderScore> scores;  // Empty unless a trial chose it.
};

// The user's order, or the catalogue's, or the only one that the model supports, or the winner of an earlier trial.
[[nodiscard]] std::optional<OrderChoice> known_order(const engine::Engine& engine, const Options& options);
// Failing those it holds a trial, which may take minutes. Gives nothing if it is stopped. Throws support::Error.
[[nodiscard]] std::optional<OrderChoice> choose_order(engine::Engine& engine, const Options& options,
                                                      const std::stop_token& stop = {});

// The latest pack of one workspace, model and budget. It is disposable: a file that is damaged, or cannot be written,
// costs only time. Without a state folder nothing is kept.
class PackFile {
 public:
  PackFile(const engine::ModelInfo& model, std::span<const std::filesystem::path> folders, const Options& options,
           std::size_t pack_tokens);

  // The caller must review it: files may have changed, or become excluded.
  [[nodiscard]] std::optional<context_builder::Pack> read() const;
  void write(const context_builder::Pack& pack) const;

 private:
  std::optional<std::filesystem::path> path_;
};
}  // namespace completion
