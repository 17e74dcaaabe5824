// Reads files through the exclusion rule, and keeps the lately used ones.
#include "context_builder/index/saved_files.h"

#include "context_builder/secrets/masking.h"
#include "context_builder/size_limits.h"

namespace context_builder {
std::variant<std::string, Reason> SavedFiles::read(const Place& place) const {
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = pretended_.find(place.file.native()); found != pretended_.end()) return found->second;
  }
  // The file, or a folder above it, may have become a link since it was placed.
  std::error_code error;
  if (std::filesystem::canonical(place.file, error) != place.file) return error ? Reason::unreadable : Reason::link;
  if (const auto found = support::stamp_of(place.file); found && found->bytes > limits::file_bytes) {
    return Reason::too_large;
  }
  std::optional<std::string> bytes = read_start(place.file, limits::file_bytes);
  if (!bytes) return Reason::unreadable;
  std::string text = clean_text(std::move(*bytes));
  if (const auto reason = judge_form(text)) return *reason;
  return masked(place.file, std::move(text));
}

std::optional<support::FileStamp> SavedFiles::stamp(const std::filesystem::path& file) const {
  const auto found = support::stamp_of(file);
  const std::scoped_lock lock(mutex_);
  return found && found->is_settled() && !pretended_.contains(file.native()) ? found : std::nullopt;
}

SharedSource SavedFiles::current(const std::filesystem::path& file) {
  const Place place = exclusion_.place(file);
  if (place.excluded || !place.may_be_read) return nullptr;
  Kept now{.stamp = stamp(place.file)};
  {
    const std::scoped_lock lock(mutex_);
    if (const auto found = kept_.find(place.file.native()); found != kept_.end()) {
      found->second.last_use = ++uses_;
      now.source = found->second.source;
      if (now.stamp && now.stamp == found->second.stamp) return now.source;
    }
  }
  auto contents = read(place);
  if (auto* text = std::get_if<std::string>(&contents); text == nullptr) {
    now.source = nullptr;
  } else if (!now.source || *now.source->text != *text) {
    now.source = std::make_shared<Source>(place.file, place.path, std::make_shared<std::string>(std::move(*text)));
  }
  keep(place.file, now);
  return now.source;
}

void SavedFiles::keep(const std::filesystem::path& file, Kept kept) {
  const auto bytes_of = [](const Kept& entry) { return entry.source ? entry.source->text->size() : 0; };
  const std::scoped_lock lock(mutex_);
  Kept& entry = kept_[file.native()];
  kept_bytes_ += bytes_of(kept) - bytes_of(entry);
  entry = std::move(kept);
  entry.last_use = ++uses_;
  while (kept_bytes_ > limits::cached_bytes) {
    // Drops what was last used before the average time.
    std::uint64_t sum = 0;
    for (const auto& [name, each] : kept_) sum += each.last_use;
    std::erase_if(kept_, [&, average = sum / kept_.size()](const auto& each) {
      if (each.second.last_use > average) return false;
      kept_bytes_ -= bytes_of(each.second);
      return true;
    });
  }
}

std::optional<std::uint64_t> SavedFiles::last_fingerprint(const std::filesystem::path& canonical_file) const {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(canonical_file.native());
  if (found == kept_.end() || !found->second.source || !found->second.stamp) return std::nullopt;
  return found->second.source->fingerprint;
}

void SavedFiles::doubt(const std::filesystem::path& canonical_file) {
  const std::scoped_lock lock(mutex_);
  if (const auto found = kept_.find(canonical_file.native()); found != kept_.end()) found->second.stamp.reset();
}

void SavedFiles::pretend(const std::filesystem::path& canonical_file, std::optional<std::string> text) {
  const std::scoped_lock lock(mutex_);
  if (text) {
    pretended_[canonical_file.native()] = std::move(*text);
  } else {
    pretended_.erase(canonical_file.native());
  }
}
}  // namespace context_builder
