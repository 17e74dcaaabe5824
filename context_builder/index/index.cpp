// Skims new and changed files, and publishes a graph of them.
#include "context_builder/index/index.h"

#include <fmt/core.h>
#include <spdlog/spdlog.h>

#include "context_builder/index/in_parallel.h"

namespace context_builder {
bool Index::update(const std::vector<Place>& files, const std::stop_token& stop, ScanReport& report) {
  std::unordered_map<std::string, Entry> before = std::exchange(entries_, {});
  std::vector<Entry*> entries;
  for (const Place& place : files) {
    auto known = before.extract(place.file.native());
    entries.push_back(known ? &entries_.insert(std::move(known)).position->second : &entries_[place.file.native()]);
  }
  std::atomic<bool> changed = !before.empty();

  // Each graph on the way has eight times the files of the last, so together they cost little more than the final one.
  const bool is_first = graph()->file_count() == 0;
  for (std::size_t done = 0; done < files.size() && !stop.stop_requested();) {
    const std::size_t end = is_first ? std::min(files.size(), std::max<std::size_t>(500, 8 * done)) : files.size();
    in_parallel(done, end, stop, [&](std::size_t index) {
      if (refresh(files[index], *entries[index])) changed = true;
    });
    done = end;
    if (done < files.size()) publish();
  }
  graph_is_behind_ = graph_is_behind_ || changed;
  if (graph_is_behind_ && !stop.stop_requested()) publish();

  std::vector<std::string_view> too_large, unreadable;
  for (std::size_t index = 0; index < files.size(); ++index) {
    const Entry& entry = *entries[index];
    report.files += entry.skimmed ? 1 : 0;
    report.bytes += entry.skimmed ? entry.skimmed->bytes : 0;
    report.excluded += entry.excluded ? 1 : 0;
    if (entry.excluded == Reason::too_large) too_large.push_back(files[index].path);
    if (entry.excluded == Reason::unreadable) unreadable.push_back(files[index].path);
  }
  const auto tell = [&](const std::vector<std::string_view>& paths, Reason reason, std::string_view hint) {
    if (paths.empty()) return;
    const std::string others = paths.size() > 1 ? fmt::format(" (and {} more)", paths.size() - 1) : "";
    report.problems.push_back(fmt::format("{}{} is left out: {}; {}", paths[0], others, describe(reason), hint));
  };
  tell(too_large, Reason::too_large, "split it, or name it in context.exclude");
  tell(unreadable, Reason::unreadable, "check its permissions");
  return changed;
}

bool Index::refresh(const Place& place, Entry& entry) const {
  const auto stamp = saved_.stamp(place.file);
  if (stamp && stamp == entry.stamp) return false;
  entry.stamp = stamp;
  const auto contents = saved_.read(place);
  if (const Reason* reason = std::get_if<Reason>(&contents)) {
    if (entry.excluded == *reason) return false;
    spdlog::log(*reason == Reason::binary ? spdlog::level::debug : spdlog::level::info, "{} is left out: {}",
                place.path, describe(*reason));
    entry = {.stamp = stamp, .excluded = *reason};
    return true;
  }
  const auto& text = std::get<std::string>(contents);
  const std::size_t hash = std::hash<std::string>{}(text);
  if (entry.text_hash == hash) return false;
  entry = {.stamp = stamp, .text_hash = hash, .skimmed = std::make_shared<SkimmedFile>(place.file, text)};
  return true;
}

void Index::publish() {
  std::vector<std::shared_ptr<const SkimmedFile>> files;
  for (const auto& [file, entry] : entries_) {
    if (entry.skimmed) files.push_back(entry.skimmed);
  }
  std::shared_ptr<const Graph> graph = std::make_shared<Graph>(std::move(files));
  graph_is_behind_ = false;
  const std::scoped_lock lock(graph_mutex_);
  graph_.swap(graph);
}

std::shared_ptr<const Graph> Index::graph() const {
  const std::scoped_lock lock(graph_mutex_);
  return graph_;
}
}  // namespace context_builder
