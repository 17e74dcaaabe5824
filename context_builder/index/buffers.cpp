// Follows each key with one comparison of two texts, and leaves all other work until it is asked for.
#include "context_builder/index/buffers.h"

#include <algorithm>

#include "context_builder/size_limits.h"

namespace context_builder {
namespace {
constexpr std::size_t remembered_edits = 16;
// Changes closer than this are one edit. A change larger than the other is a tool's work, not the user's.
constexpr std::size_t joining_bytes = 200;
constexpr std::size_t largest_edit_bytes = 4096;
}  // namespace

std::list<Buffers::Buffer>::iterator Buffers::find(const std::filesystem::path& file) {
  return std::ranges::find_if(buffers_, [&](const Buffer& buffer) { return buffer.file.native() == file.native(); });
}

void Buffers::update(const std::filesystem::path& file, const SharedText& text) {
  std::shared_ptr<const MaskedText> now = masked(file, text);
  const std::scoped_lock lock(mutex_);
  auto buffer = find(file);
  if (buffer == buffers_.end()) buffer = buffers_.insert(buffer, {.file = file});
  buffers_.splice(buffers_.begin(), buffers_, buffer);
  if (buffer->text) note_edit(file, *buffer->text, *now->text());
  buffer->text = now->text();
  buffer->masked = std::move(now);
}

std::shared_ptr<const MaskedText> Buffers::masked(const std::filesystem::path& file, const SharedText& text) {
  std::unique_lock lock(mutex_);
  const auto buffer = find(file);
  std::shared_ptr<const MaskedText> earlier = buffer == buffers_.end() ? nullptr : buffer->masked;
  lock.unlock();
  if (earlier && earlier->original() == text) return earlier;
  return std::make_shared<const MaskedText>(file, text, earlier.get());
}

void Buffers::note_edit(const std::filesystem::path& file, std::string_view old_text, std::string_view new_text) {
  const Change change = difference(old_text, new_text);
  const bool is_users = std::max(change.before.size(), change.after.size()) <= largest_edit_bytes &&
                        fingerprint(change.before.of(old_text)) != fingerprint(change.after.of(new_text));
  const auto moved = [&](std::size_t offset) {
    if (offset >= change.before.end) return offset - change.before.size() + change.after.size();
    return std::min(offset, change.after.end);
  };
  std::size_t start = change.before.begin;
  std::size_t end = change.after.end;
  std::vector<EditedRange> others;
  for (EditedRange& edit : edits_) {
    if (edit.file.native() == file.native()) {
      edit.range = {moved(edit.range.begin), moved(edit.range.end)};
      if (is_users && edit.range.begin <= end + joining_bytes && start <= edit.range.end + joining_bytes) {
        start = std::min(start, edit.range.begin);
        end = std::max(end, edit.range.end);
        continue;
      }
    }
    others.push_back(std::move(edit));
  }
  edits_ = std::move(others);
  if (is_users) edits_.insert(edits_.begin(), {file, {start, end}});
  edits_.resize(std::min(edits_.size(), remembered_edits));
}

void Buffers::close(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  if (const auto buffer = find(file); buffer != buffers_.end()) *buffer = {.file = file};
  buffers_.remove_if([&](const Buffer& buffer) {
    return !buffer.text && std::ranges::find(edits_, buffer.file, &EditedRange::file) == edits_.end();
  });
}

void Buffers::visit(const std::filesystem::path& file) {
  const std::scoped_lock lock(mutex_);
  if (const auto buffer = find(file); buffer != buffers_.end()) buffers_.splice(buffers_.begin(), buffers_, buffer);
}

std::optional<Reason> Buffers::reason_to_exclude(const std::filesystem::path& file, const SharedText& text) {
  if (const std::optional<Reason> reason = exclusion_.place(file).excluded) return reason;
  std::unique_lock lock(mutex_);
  auto buffer = find(file);
  if (buffer != buffers_.end() && buffer->passed == text) return std::nullopt;
  lock.unlock();
  if (const std::optional<Reason> reason = judge_form(*text)) return reason;
  lock.lock();
  if (buffer = find(file); buffer != buffers_.end() && buffer->text) buffer->passed = text;
  return std::nullopt;
}

std::vector<Buffers::Recent> Buffers::recent(std::size_t most) {
  std::vector<Recent> recent;
  std::unique_lock lock(mutex_);
  for (auto buffer = buffers_.begin(); buffer != buffers_.end() && recent.size() < most; ++buffer) {
    recent.push_back({.name = buffer->file, .is_open = buffer->text != nullptr, .text = buffer->text});
  }
  lock.unlock();
  for (Recent& each : recent) {
    each.place = exclusion_.place(each.name);
    if (each.text && (each.text->size() > limits::file_bytes || reason_to_exclude(each.name, each.text)))
      each.text = nullptr;
  }
  std::erase_if(recent, [](const Recent& each) { return !each.place.is_inside; });
  return recent;
}

SharedSource Buffers::source_of(const Recent& recent) {
  std::unique_lock lock(mutex_);
  auto buffer = find(recent.name);
  if (buffer != buffers_.end() && buffer->source && buffer->source->text == recent.text) return buffer->source;
  lock.unlock();
  auto source =
      std::make_shared<Source>(recent.place.file, recent.place.path, recent.text, limits::parsed_in_request_bytes);
  lock.lock();
  if (buffer = find(recent.name); buffer != buffers_.end() && buffer->text) buffer->source = source;
  return source;
}

std::vector<EditedRange> Buffers::edits() {
  std::unique_lock lock(mutex_);
  std::vector<EditedRange> edits = edits_;
  lock.unlock();
  for (EditedRange& edit : edits) edit.file = exclusion_.place(edit.file).file;
  return edits;
}
}  // namespace context_builder
