#include "completion/prompt/builder.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "completion/text.h"
#include "context_builder/repository.h"
#include "support/error.h"

namespace completion {
namespace {
// A longer tail, as after a paste, costs more than a new small frame.
constexpr std::size_t max_tail_tokens = 576;

FrameLimits small_frame(std::size_t tokens) {
  const auto scaled = [&](std::size_t at_largest) {
    return (at_largest * tokens + largest_first_frame / 2) / largest_first_frame;
  };
  // The limit on tokens is met only by very long lines.
  return {.tokens = scaled(1024), .lines_before = scaled(24), .lines_after = scaled(8)};
}

std::string repository_name(std::span<const std::filesystem::path> folders) {
  const std::string name = folders.empty() ? "" : (folders.front() / "").parent_path().filename().string();
  return name.empty() ? "project" : name;
}
}  // namespace

SnippetSource snippets_from(context_builder::Repository& repository, const PackPart& part) {
  return [&repository, part](const context_builder::Cursor& cursor, const context_builder::Budget& budget) {
    const context_builder::Pack& whole = part.layer->pack();
    if (part.stretches == part.layer->stretches()) return repository.working_set(cursor, budget, whole);
    return repository.working_set(cursor, budget, {{part.pieces().begin(), part.pieces().end()}, whole.branch});
  };
}

Spot spot_in(const Document& document, std::string name, std::size_t offset) {
  if (offset > document.text->size()) {
    throw support::Error(fmt::format("the cursor is past the end of {}", name), "give a position inside the text");
  }
  return {document, std::move(name), character_start(*document.text, offset)};
}

Builder::Builder(const engine::Engine& engine, std::span<const std::filesystem::path> folders, std::size_t total_tokens,
                 Order order)
    : format_(engine.tokenizer(), engine.info(), repository_name(folders), order), shares_(share_out(total_tokens)) {}

std::shared_ptr<const PackLayer> Builder::pack(context_builder::Repository& repository,
                                               const context_builder::Focus& focus) const {
  return lay_out(repository.pack(format_.budget(minus(shares_.pack, format_.opening().size())), focus));
}

std::shared_ptr<const PackLayer> Builder::lay_out(context_builder::Pack pack) const {
  return std::make_shared<const PackLayer>(format_, std::move(pack), shares_.pack);
}

Chain Builder::small(const Spot& spot, const PackPart& part, const SnippetSource& source, std::size_t tokens) const {
  const auto at_once = [&](context_builder::Cursor cursor, const context_builder::Budget& budget) {
    cursor.may_wait = false;
    return source(cursor, budget);
  };
  return chain(spot, part, small_frame(tokens), tokens, source ? at_once : source);
}

std::optional<Chain> Builder::sibling(const Chain& base, const Spot& spot, std::size_t tokens) const {
  if (spot.document.path != base.file) return std::nullopt;
  FrameLimits limits = small_frame(tokens);
  limits.tail_bytes = shares_.tail;
  std::optional<Frame> frame = base.frame.moved_to(format_, *spot.document.text, spot.offset, limits);
  if (!frame) return std::nullopt;
  Chain chain = base;
  chain.frame = std::move(*frame);
  chain.infill = format_.infill(spot.name, spot.document.language, chain.frame.prefix, *chain.frame.suffix);
  if (chain.size() + shares_.tail > shares_.total) return std::nullopt;
  chain.tail_room = std::min(shares_.total - chain.size(), max_tail_tokens);
  return chain;
}

Chain Builder::wide(const Spot& spot, const PackPart& part, std::size_t pack_tokens,
                    const SnippetSource& source) const {
  pack_tokens = std::max(pack_tokens, part.tokens().size());
  return chain(spot, part, wide_frame(pack_tokens), wide_local_tokens(pack_tokens), source);
}

std::size_t Builder::wide_local_tokens(std::size_t pack_tokens) const {
  return minus(std::min(minus(shares_.total, pack_tokens), shares_.local_limit), shares_.tail);
}

FrameLimits Builder::wide_frame(std::size_t pack_tokens) const {
  return {.tokens = wide_local_tokens(pack_tokens) * 3 / 5};
}

Chain Builder::chain(const Spot& spot, const PackPart& part, FrameLimits limits, std::size_t local_tokens,
                     const SnippetSource& source) const {
  const std::size_t room = minus(shares_.total, part.tokens().size() + shares_.tail);
  // A heading may merge with the text after it into more tokens than the two had.
  constexpr std::size_t seam = 2;
  const std::size_t markers = format_.infill(spot.name, spot.document.language, "", "").size() + seam;
  limits.tokens = std::min(limits.tokens, minus(room, markers));
  limits.tail_bytes = shares_.tail;  // A token has at least one byte.

  Chain chain{.pack = part, .file = spot.document.path};
  chain.frame = cut_frame(format_, *spot.document.text, spot.offset, limits);
  chain.infill = format_.infill(spot.name, spot.document.language, chain.frame.prefix, chain.frame.suffix.value_or(""));
  add_working_set(chain, spot, minus(std::min(local_tokens, room), chain.infill.size()), source);
  chain.tail_room = std::min(minus(shares_.total, chain.size()), max_tail_tokens);
  if (chain.size() > shares_.total || !chain.tail_at(spot, format_.tokenizer())) {
    throw support::Error(fmt::format("a prompt of {} tokens has no room for {}", shares_.total, spot.name),
                         "raise context.tokens");
  }
  return chain;
}

void Builder::add_working_set(Chain& chain, const Spot& spot, std::size_t max_tokens,
                              const SnippetSource& source) const {
  if (!source || max_tokens == 0) return;
  const Frame& frame = chain.frame;
  const context_builder::Cursor cursor{.file = spot.document.path,
                                       .text = spot.document.text,
                                       .offset = spot.offset,
                                       .shown_from = frame.anchor - frame.prefix.size(),
                                       .shown_to = spot.offset + (frame.suffix ? frame.suffix->size() : 0)};
  for (context_builder::Snippet& snippet : source(cursor, format_.budget(max_tokens))) {
    const Tokens tokens = format_.other_file(snippet.path, snippet.text);
    if (chain.working_set.size() + tokens.size() > max_tokens) continue;
    // The most useful ends up nearest to the cursor.
    chain.working_set.insert(chain.working_set.begin(), tokens.begin(), tokens.end());
    chain.snippets.insert(chain.snippets.begin(), std::move(snippet));
  }
}
}  // namespace completion
