#include "lsp/documents/documents.h"

#include <algorithm>

#include "lsp/documents/uri.h"
#include "lsp/rpc/rpc_error.h"

namespace lsp {
namespace {
std::string key_of(std::string_view uri) { return file_path(uri).value_or(uri).string(); }
}  // namespace

void OpenDocument::change(const DidChange::Params& params) {
  version = params.version;
  for (const auto& [range, text] : params.changes) range ? buffer.replace(*range, text) : buffer.replace_all(text);
}

completion::Document OpenDocument::snapshot() const {
  return {path, language, std::make_shared<const std::string>(buffer.text())};
}

OpenDocument& Documents::open(std::string_view uri, std::string language, TextBuffer buffer) {
  if (OpenDocument* document = find(uri)) {
    return *document = {document->path, std::move(language), std::move(buffer), std::string(uri)};
  }
  const std::optional<std::filesystem::path> path = file_path(uri);
  OpenDocument document{path ? *path : unused_name(uri), std::move(language), std::move(buffer), std::string(uri)};
  opening_order_.push_back(key_of(uri));
  return documents_.emplace(opening_order_.back(), std::move(document)).first->second;
}

void Documents::close(std::string_view uri) {
  const std::string key = key_of(uri);
  documents_.erase(key);
  std::erase(opening_order_, key);
}

OpenDocument* Documents::find(std::string_view uri) {
  const auto found = documents_.find(key_of(uri));
  return found == documents_.end() ? nullptr : &found->second;
}

const OpenDocument* Documents::with_path(const std::filesystem::path& path) const {
  const auto found = std::ranges::find_if(documents_, [&](const auto& entry) { return entry.second.path == path; });
  return found == documents_.end() ? nullptr : &found->second;
}

OpenDocument& Documents::at(std::string_view uri) {
  if (OpenDocument* document = find(uri)) return *document;
  throw RpcError(ErrorCode::invalid_params, "the document " + std::string(uri) + " is not open",
                 "send textDocument/didOpen first");
}

std::vector<const OpenDocument*> Documents::in_order() const {
  std::vector<const OpenDocument*> documents;
  documents.reserve(opening_order_.size());
  for (const std::string& key : opening_order_) documents.push_back(&documents_.at(key));
  return documents;
}

// The name keeps the URI's path, so that `git:/app/.env?ref` is as secret as the file that it shows.
std::filesystem::path Documents::unused_name(std::string_view uri) const {
  uri.remove_prefix(uri.find(':') + 1);
  std::filesystem::path name = percent_decoded(uri.substr(0, uri.find_first_of("?#")));
  name = ("/" / name).lexically_normal().relative_path();
  if (!name.has_filename()) name /= "untitled";

  std::filesystem::path candidate = name;
  for (std::size_t copy = 2; with_path(candidate) != nullptr; ++copy) candidate = std::to_string(copy) / name;
  return candidate;
}
}  // namespace lsp
