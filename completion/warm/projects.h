// Brings together the completers that work on the same folders, so that they share one pack.
#pragma once

#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <tuple>
#include <vector>

#include "completion/options.h"

namespace engine {
class Engine;
}

namespace completion {
class Project;

// Any thread may use it.
class Projects {
 public:
  // The same one for all whose options would give the same pack. It lasts while any of them holds it.
  [[nodiscard]] std::shared_ptr<Project> join(const engine::Engine& engine,
                                              const std::vector<std::filesystem::path>& folders,
                                              const Options& options);

 private:
  using Key = std::tuple<const engine::Engine*, std::string, std::vector<std::filesystem::path>,
                         std::vector<std::string>, std::optional<Order>, std::optional<std::size_t>, std::size_t,
                         std::optional<std::filesystem::path>, bool>;

  std::mutex mutex_;
  std::map<Key, std::weak_ptr<Project>> projects_;
};
}  // namespace completion
