// Skims the open buffers, and puts them in the place of their files.
#include "context_builder/retrieval/current_files.h"

#include <algorithm>

#include "context_builder/index/buffers.h"
#include "context_builder/index/graph.h"
#include "context_builder/index/saved_files.h"

namespace context_builder {
CurrentFiles::CurrentFiles(std::shared_ptr<const Graph> graph, Exclusion& exclusion, SavedFiles& saved,
                           Buffers& buffers)
    : graph_(std::move(graph)), exclusion_(exclusion), saved_(saved) {
  for (const Buffers::Recent& recent : buffers.recent(std::string::npos)) {
    const Place& place = recent.place;
    // A notebook's cell has no path that could be cited.
    if (!recent.is_open || !place.file.is_absolute() || open_.contains(place.file.native())) continue;
    SharedSource& source = open_[place.file.native()];
    if (!recent.text) continue;
    source = saved.current(place.file);
    if (!source || *source->text != *recent.text)
      source = std::make_shared<Source>(place.file, place.path, recent.text);
    entries_.push_back(
        {unsaved_.emplace_back(std::make_shared<SkimmedFile>(place.file, *recent.text)).get(), place.path});
  }
  for (FileId id = 0; id < graph_->file_count(); ++id) {
    const SkimmedFile& file = (*graph_)[id];
    if (!open_.contains(file.file)) entries_.push_back({&file, exclusion.prompt_path(file.file)});
  }
}

SharedSource CurrentFiles::source_of(const std::filesystem::path& file) const {
  const auto open = open_.find(canonical(file).native());
  return open != open_.end() ? open->second : saved_.current(file);
}

const FileTerms& CurrentFiles::terms_of(const Entry& entry) const {
  const SkimmedFile& file = *entry.skimmed;
  std::call_once(file.terms_counted, [&] {
    if (const auto open = open_.find(file.file); open != open_.end()) {
      file.terms = count_terms(*open->second->text, file.is_code);
    } else if (const auto saved = saved_.read({.file = file.file}); std::holds_alternative<std::string>(saved)) {
      file.terms = count_terms(std::get<std::string>(saved), file.is_code);
    }
  });
  return file.terms;
}

bool CurrentFiles::is_withheld(const std::filesystem::path& file) const {
  const Place place = exclusion_.place(file);
  if (place.excluded) return true;
  if (const auto open = open_.find(place.file.native()); open != open_.end()) return !open->second;
  std::error_code unreadable;
  return place.may_be_read && !saved_.current(file) && std::filesystem::exists(file, unreadable);
}

std::filesystem::path CurrentFiles::canonical(const std::filesystem::path& file) const {
  return exclusion_.place(file).file;
}
}  // namespace context_builder
