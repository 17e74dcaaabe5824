// Fetches models for a command: asks before a large download, and shows how far it is.
#pragma once

#include <filesystem>
#include <string>
#include <utility>

#include "cli/terminal.h"
#include "models/hub/pull.h"

namespace cli {
class Fetcher {
 public:
  struct Options {
    bool agreed = false;    // To a large download.
    bool download = false;  // Even if another program has the file.
    bool json = false;      // Progress goes to stdout, as JSON.
  };

  // `name` is what the user calls the model.
  Fetcher(std::string name, Options options);

  // Both give the file's path, and throw support::Error.
  std::filesystem::path model(const models::Source& source);
  std::filesystem::path sidecar(const std::filesystem::path& model);

 private:
  [[nodiscard]] models::PullCallbacks callbacks(const std::string& flags);
  void show(const models::Progress& progress);
  void show_notice(const std::string& notice);
  void require_consent(std::size_t bytes, const std::string& flags) const;

  std::string name_;
  Options options_;
  ProgressMeter meter_{ProgressMeter::Unit::bytes};
  std::pair<std::string, std::size_t> printed_step_;
};
}  // namespace cli
