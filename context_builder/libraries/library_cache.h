// The only reader of libraries' files. It keeps their surfaces, so that a key can use them without touching the disk.
#pragma once

#include <chrono>
#include <filesystem>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "context_builder/exclusion/exclusion.h"
#include "context_builder/libraries/surface.h"
#include "support/os/file_stamp.h"

namespace context_builder {
struct Module {
  std::shared_ptr<const Installation> installation;
  ModuleFiles files;
  std::vector<std::shared_ptr<const Surface>> surfaces;
};
using SharedModule = std::shared_ptr<const Module>;

// A key must not wait, so it gets only what has been read before.
enum class Reading { cached, disk };

// Safe to use from several threads. No lock is held while the disk is read.
class LibraryCache {
 public:
  LibraryCache(Exclusion& exclusion, LibraryVariables variables)
      : exclusion_(exclusion), variables_(std::move(variables)) {}

  // Each is null if there is none.
  [[nodiscard]] std::shared_ptr<const Installation> installation_for(const std::filesystem::path& file,
                                                                     languages::Ecosystem ecosystem, Reading reading);
  [[nodiscard]] SharedModule module(const std::shared_ptr<const Installation>& installation, const std::string& name,
                                    const Importer& from, Reading reading);

 private:
  using Clock = std::chrono::steady_clock;
  // A package may be installed at any time, and no editor tells of it, so the disk is asked again after a while.
  template <typename Value>
  struct Dated {
    std::shared_ptr<const Value> value;
    Clock::time_point expires;
  };
  struct Kept {
    support::FileStamp stamp;
    std::shared_ptr<const Surface> surface;  // Null if it was skipped.
  };

  template <typename Value>
  [[nodiscard]] std::shared_ptr<const Value> remembered(std::map<std::string, Dated<Value>>& known,
                                                        const std::string& key, Reading reading, const auto& find);
  [[nodiscard]] SharedModule read_module(const std::shared_ptr<const Installation>& installation, ModuleFiles files);
  [[nodiscard]] std::shared_ptr<const Surface> surface_of(const std::filesystem::path& file,
                                                          const std::filesystem::path& root,
                                                          const Installation& installation);

  Exclusion& exclusion_;
  const LibraryVariables variables_;

  std::mutex mutex_;  // Guards what follows.
  std::map<std::string, Dated<Installation>> installations_;
  std::map<std::string, Dated<Module>> modules_;
  std::map<std::string, Kept> files_;
  std::size_t source_bytes_ = 0;  // Of `files_`.
};
}  // namespace context_builder
