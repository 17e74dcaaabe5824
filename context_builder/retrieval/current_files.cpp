#include "context_builder/retrieval/current_files.h"

#include <algorithm>
#include <span>

#include "context_builder/index/graph.h"

namespace context_builder {
namespace {
// A notebook's cell has no path that could be cited.
std::vector<Buffers::Recent> citable(std::vector<Buffers::Recent> recent) {
  std::erase_if(recent, [](const Buffers::Recent& buffer) { return !buffer.place.file.is_absolute(); });
  return recent;
}
}  // namespace

CurrentFiles::CurrentFiles(std::shared_ptr<const Graph> graph, Exclusion& exclusion, SavedFiles& saved,
                           Buffers& buffers)
    : graph_(std::move(graph)),
      exclusion_(exclusion),
      saved_(saved),
      overlay_(saved, citable(buffers.recent(std::string::npos)), [&](const Buffers::Recent& buffer) {
        SharedSource source = saved.current(buffer.place.file);
        if (source && *source->text == *buffer.text) return source;
        return std::make_shared<const Source>(buffer.place.file, buffer.place.path, buffer.text);
      }) {}

const std::vector<std::shared_ptr<const SkimmedFile>>& CurrentFiles::unsaved() const {
  for (const SharedSource& source : std::span(overlay_.open()).subspan(unsaved_.size()))
    unsaved_.push_back(std::make_shared<SkimmedFile>(source->file, *source->text));
  return unsaved_;
}

const std::vector<CurrentFiles::Entry>& CurrentFiles::entries() const {
  if (!entries_.empty()) return entries_;
  for (const SharedSource& source : overlay_.open())
    entries_.push_back({unsaved()[entries_.size()].get(), source->path});
  for (FileId id = 0; id < graph_->file_count(); ++id) {
    const SkimmedFile& file = (*graph_)[id];
    if (!overlay_.is_open(file.file)) entries_.push_back({&file, exclusion_.prompt_path(file.file)});
  }
  return entries_;
}

std::vector<const SkimmedFile*> CurrentFiles::mentioning(Word word) const {
  std::vector<const SkimmedFile*> files;
  if (const std::optional<NameId> name = graph_->find_name(word)) {
    for (const FileId id : graph_->mentioning(*name)) files.push_back(&(*graph_)[id]);
  } else {
    for (FileId id = 0; id < graph_->file_count(); ++id) {
      if ((*graph_)[id].mentions(word)) files.push_back(&(*graph_)[id]);
    }
  }
  std::erase_if(files, [&](const SkimmedFile* file) { return overlay_.is_open(file->file); });
  for (const auto& file : unsaved()) {
    if (file->mentions(word)) files.push_back(file.get());
  }
  return files;
}

SharedSource CurrentFiles::source_of(const std::filesystem::path& file) const {
  const std::string name = canonical(file);
  return overlay_.is_open(name) ? overlay_.source_of(name) : saved_.current(file);
}

const FileTerms& CurrentFiles::terms_of(const Entry& entry) const {
  const SkimmedFile& file = *entry.skimmed;
  std::call_once(file.terms_counted, [&] {
    if (overlay_.is_open(file.file)) {
      file.terms = count_terms(*overlay_.source_of(file.file)->text, file.is_code);
    } else if (const auto saved = saved_.read({.file = file.file}); std::holds_alternative<std::string>(saved)) {
      file.terms = count_terms(std::get<std::string>(saved), file.is_code);
    }
  });
  return file.terms;
}

bool CurrentFiles::is_withheld(const std::filesystem::path& file) const {
  const Place place = exclusion_.place(file);
  if (place.excluded) return true;
  if (overlay_.is_open(place.file)) return !overlay_.source_of(place.file);
  std::error_code unreadable;
  return place.may_be_read && !saved_.current(file) && std::filesystem::exists(file, unreadable);
}

std::filesystem::path CurrentFiles::canonical(const std::filesystem::path& file) const {
  return exclusion_.place(file).file;
}
}  // namespace context_builder
