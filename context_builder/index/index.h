// Keeps the reference graph in step with the files on disk.
#pragma once

#include <memory>
#include <mutex>
#include <optional>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <vector>

#include "context_builder/index/graph.h"
#include "context_builder/index/saved_files.h"
#include "context_builder/scan_report.h"

namespace context_builder {
class Index {
 public:
  explicit Index(SavedFiles& saved) : saved_(saved) {}

  // Makes these the files of the graph, reading only those that changed. One caller at a time. A stopped update
  // leaves its work for the next. Says whether anything changed.
  bool update(const std::vector<Place>& files, const std::stop_token& stop, ScanReport& report);

  // From any thread. During the first update it holds the files read so far.
  [[nodiscard]] std::shared_ptr<const Graph> graph() const;

 private:
  struct Entry {
    std::optional<support::FileStamp> stamp;
    std::optional<std::size_t> text_hash;
    std::shared_ptr<const SkimmedFile> skimmed;  // null if left out
    std::optional<Reason> excluded;
  };

  [[nodiscard]] bool refresh(const Place& place, Entry& entry) const;
  void publish();

  SavedFiles& saved_;
  std::unordered_map<std::string, Entry> entries_;
  bool graph_is_behind_ = false;

  mutable std::mutex graph_mutex_;
  std::shared_ptr<const Graph> graph_ = std::make_shared<Graph>();
};
}  // namespace context_builder
