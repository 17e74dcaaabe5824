#include "context_builder/choose/live_files.h"

#include <algorithm>

namespace context_builder {
namespace {
std::vector<Buffers::Recent> all_but(const Place& place, std::vector<Buffers::Recent> recent) {
  std::erase_if(recent, [&](const Buffers::Recent& buffer) { return buffer.place.file == place.file; });
  return recent;
}
}  // namespace

LiveFiles::LiveFiles(SavedFiles& saved, Buffers& buffers, const Place& place, const SharedText& text)
    : LiveFiles(saved, buffers, buffers.recent(), place, text) {}

LiveFiles::LiveFiles(SavedFiles& saved, Buffers& buffers, const std::vector<Buffers::Recent>& recent,
                     const Place& place, const SharedText& text)
    : saved_(saved), others_(saved, all_but(place, recent), [&](const Buffers::Recent& buffer) {
        return saved_or(buffers.source_of(buffer));
      }) {
  for (const Buffers::Recent& buffer : recent) {
    if (buffer.place.file == place.file && buffer.text == text) in_hand_ = saved_or(buffers.source_of(buffer));
    if (const std::string& file = buffer.place.file.native(); others_.is_open(file))
      known_[file] = others_.source_of(file);
  }
  if (!in_hand_)
    in_hand_ = saved_or(std::make_shared<Source>(place.file, place.path, text, limits::parsed_in_request_bytes));
  known_[place.file.native()] = in_hand_;
}

// The saved file if it has the same text and is parsed already.
SharedSource LiveFiles::saved_or(const SharedSource& buffer) {
  SharedSource saved = saved_.current(buffer->file);
  return saved && saved->has_outline() && *saved->text == *buffer->text ? saved : buffer;
}

SharedSource LiveFiles::text_of(const std::string& canonical_file) {
  const auto [entry, is_new] = known_.try_emplace(canonical_file);
  if (is_new) entry->second = others_.source_of(canonical_file);
  return entry->second;
}

bool LiveFiles::may_differ_from(const Piece& piece) const {
  const auto known = known_.find(piece.file.native());
  if (known != known_.end()) return known->second && known->second->fingerprint != piece.fingerprint;
  return saved_.last_fingerprint(piece.file) != piece.fingerprint;
}

SharedSource LiveFiles::outlined(const std::string& canonical_file) {
  const bool is_spent = skimmed_bytes_ >= limits::skimmed_in_request_bytes;
  if (is_spent && !known_.contains(canonical_file) && !saved_.last_fingerprint(canonical_file)) return nullptr;
  SharedSource source = text_of(canonical_file);
  if (!source || source->has_outline()) return source;
  const std::size_t bytes = source->text->size();
  const bool is_open = others_.is_open(canonical_file);
  if (bytes <= limits::parsed_in_request_bytes && parsed_bytes_ < limits::parsed_in_request_bytes) {
    parsed_bytes_ += bytes;
  } else if (!is_spent) {
    skimmed_bytes_ += bytes;
    // A stand-in, so that the saved file still gets its true outline later.
    if (!is_open)
      known_[canonical_file] = source = std::make_shared<Source>(source->file, source->path, source->text, 0);
  } else {
    return nullptr;
  }
  static_cast<void>(source->outline());
  return source;
}
}  // namespace context_builder
