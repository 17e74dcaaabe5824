// Picks each file's newest text, and rations the parsing that a request waits for.
#include "context_builder/choose/live_files.h"

namespace context_builder {
LiveFiles::LiveFiles(SavedFiles& saved, Buffers& buffers, const Place& place, const SharedText& text) : saved_(saved) {
  for (const auto& [file, is_open, source] : buffers.recent()) {
    if (file == place.file) {
      if (source && source->text == text) in_hand_ = source;
    } else if (is_open) {
      // While its buffer is excluded, a file's saved text stays out too.
      const auto [entry, is_new] = known_.emplace(file.native(), source ? cheapest(source) : nullptr);
      if (is_new && source) open_.push_back(entry->second);
    }
  }
  if (!in_hand_) in_hand_ = std::make_shared<Source>(place.file, place.path, text, limits::parsed_in_request_bytes);
  known_[place.file.native()] = in_hand_ = cheapest(in_hand_);
}

SharedSource LiveFiles::cheapest(const SharedSource& buffer) {
  SharedSource saved = saved_.current(buffer->file);
  const bool is_quick = saved && (saved->has_outline() || saved->text->size() <= limits::parsed_in_request_bytes);
  return is_quick && *saved->text == *buffer->text ? saved : buffer;
}

SharedSource LiveFiles::text_of(const std::string& canonical_file) {
  const auto [entry, is_new] = known_.try_emplace(canonical_file);
  if (is_new) entry->second = saved_.current(canonical_file);
  return entry->second;
}

SharedSource LiveFiles::outlined(const std::string& canonical_file) {
  SharedSource source = text_of(canonical_file);
  if (!source || source->has_outline()) return source;
  if (parsed_bytes_ >= 2 * limits::parsed_in_request_bytes) return nullptr;
  if (source->text->size() > limits::parsed_in_request_bytes && source == saved_.current(canonical_file)) {
    source = std::make_shared<Source>(source->file, source->path, source->text, limits::parsed_in_request_bytes);
    known_[canonical_file] = source;
  }
  parsed_bytes_ += std::min(source->text->size(), limits::parsed_in_request_bytes);
  static_cast<void>(source->outline());
  return source;
}
}  // namespace context_builder
