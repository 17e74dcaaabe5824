#include "context_builder/retrieval/current_files.h"

#include <algorithm>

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

void CurrentFiles::for_each(const std::function<void(const SkimmedFile&)>& visit) const {
  std::vector<bool> is_open(graph_->file_count());
  for (std::size_t at = 0; at < open().size(); ++at) {
    const Source& source = *open()[at];
    if (at == unsaved_.size()) unsaved_.push_back(std::make_shared<SkimmedFile>(source.file, *source.text));
    visit(*unsaved_[at]);
  }
  overlay_.for_each_name([&](const std::string& name) {
    if (const std::optional<FileId> id = graph_->find_file(name)) is_open[*id] = true;
  });
  for (FileId id = 0; id < graph_->file_count(); ++id) {
    if (!is_open[id]) visit((*graph_)[id]);
  }
}

const std::vector<CurrentFiles::Entry>& CurrentFiles::entries() const {
  if (!entries_.empty()) return entries_;
  for_each([&](const SkimmedFile& file) {
    const std::size_t at = entries_.size();
    entries_.push_back({&file, at < open().size() ? open()[at]->path : exclusion_.prompt_path(file.file)});
  });
  return entries_;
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
