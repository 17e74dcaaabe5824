#include "engine/cache/prefix_cache.h"

#include <algorithm>
#include <list>
#include <optional>
#include <set>
#include <utility>

namespace engine {
namespace {
using kernels::page_tokens;

// The newest serves the next key, and the one before it a run of backspaces.
constexpr std::size_t trailing_snapshots = 2;

std::size_t common_length(std::span<const TokenId> a, std::span<const TokenId> b) {
  // Nearly every run matches whole, and `equal` is many times quicker than `mismatch`.
  const std::size_t shorter = std::min(a.size(), b.size());
  if (std::equal(a.data(), a.data() + shorter, b.data())) return shorter;
  return std::ranges::mismatch(a, b).in1 - a.begin();
}
}  // namespace

struct PrefixCache::Node {
  Node* parent = nullptr;
  std::size_t start = 0;
  std::vector<TokenId> tokens;
  // The pages that its tokens lie in. The first also holds, as a copy or shared, the rows of earlier tokens.
  std::vector<Block> pages;
  std::vector<Block> log;  // A row for each token, or none.
  Block snapshot;          // After its last token.
  bool at_checkpoint = false;
  std::uint64_t last_use = 0;
  std::list<Node> children;

  [[nodiscard]] std::size_t end() const { return start + tokens.size(); }

  // Hands the tokens from `position` on to a new, only child.
  void split(std::size_t position) {
    const auto cut = static_cast<std::ptrdiff_t>(position - start);
    Node rest{.parent = this,
              .start = position,
              .tokens = {tokens.begin() + cut, tokens.end()},
              .pages = {pages.begin() + (position / page_tokens - start / page_tokens), pages.end()},
              .snapshot = std::exchange(snapshot, {}),
              .at_checkpoint = std::exchange(at_checkpoint, false),
              .last_use = last_use,
              .children = std::exchange(children, {})};
    if (!log.empty()) {
      rest.log.assign(log.begin() + cut, log.end());
      log.resize(cut);
    }
    tokens.resize(cut);
    pages.resize(pages_for(position) - start / page_tokens);
    Node& child = children.emplace_back(std::move(rest));
    for (Node& grandchild : child.children) grandchild.parent = &child;
  }
};

struct PrefixCache::Match {
  Node* last;             // Holds the last matching token.
  std::size_t length;     // Of the match.
  std::size_t resumable;  // At most that.
  const Node* base;       // Whose snapshot the resumable place is replayed from.
};

PrefixCache::PrefixCache(const StateMemory& memory)
    : memory_(memory), root_(std::make_unique<Node>()), port_root_(std::make_unique<Node>()) {}
PrefixCache::~PrefixCache() = default;

PrefixCache::Match PrefixCache::match(std::span<const TokenId> tokens, Requester requester) const {
  Node* root = requester == Requester::user ? root_.get() : port_root_.get();
  Match found{root, 0, 0, root};
  while (found.length == found.last->end() && found.length < tokens.size()) {
    const std::span<const TokenId> rest = tokens.subspan(found.length);
    std::list<Node>& children = found.last->children;
    const auto node = std::ranges::find(children, rest.front(), [](const Node& child) { return child.tokens.front(); });
    if (node == children.end()) break;
    found.last = &*node;
    found.length += common_length(rest, node->tokens);
    if (node->snapshot && found.length == node->end()) {
      found.base = found.last;
      found.resumable = found.length;
    } else if (!memory_.recurrent() || (found.resumable == node->start && !node->log.empty())) {
      found.resumable = found.length;
    }
  }
  return found;
}

std::size_t PrefixCache::resumable_length(std::span<const TokenId> tokens, Requester requester) const {
  const std::scoped_lock lock(mutex_);
  return match(tokens, requester).resumable;
}

Prefix PrefixCache::find(std::span<const TokenId> tokens, Requester requester) {
  const std::scoped_lock lock(mutex_);
  const Match found = match(tokens, requester);
  touch(found.last);
  Prefix prefix{.length = found.resumable, .snapshot = found.base->snapshot};
  prefix.pages.resize(pages_for(prefix.length));
  const std::size_t log_start = memory_.recurrent() ? found.base->end() : prefix.length;
  prefix.log.resize(prefix.length - log_start);
  // From the end backwards: where two nodes meet in a page, the later one's has the rows of both.
  for (const Node* node = found.last; node; node = node->parent) {
    for (std::size_t i = 0, page = node->start / page_tokens; i < node->pages.size() && page < prefix.pages.size();
         ++i, ++page) {
      if (!prefix.pages[page]) prefix.pages[page] = node->pages[i];
    }
    for (std::size_t p = std::max(node->start, log_start); p < std::min(node->end(), prefix.length); ++p) {
      prefix.log[p - log_start] = node->log[p - node->start];
    }
  }
  return prefix;
}

// Gives the node that holds the last matching token, cut so that it ends there.
PrefixCache::Node* PrefixCache::node_ending_at(std::span<const TokenId> tokens, Requester requester) {
  const Match found = match(tokens, requester);
  if (found.length < found.last->end()) found.last->split(found.length);
  return found.last;
}

void PrefixCache::store(std::span<const TokenId> tokens, std::span<const Block> pages, Trail trail,
                        Requester requester) {
  const std::scoped_lock lock(mutex_);
  if (const std::size_t known = match(tokens, requester).length; known < tokens.size()) {
    Node* parent = node_ending_at(tokens, requester);
    parent->children.push_back(
        {.parent = parent,
         .start = known,
         .tokens = {tokens.begin() + known, tokens.end()},
         .pages = {pages.begin() + known / page_tokens, pages.begin() + pages_for(tokens.size())}});
  }
  for (Snapshot& snapshot : trail.snapshots) {
    Node* node = node_ending_at(tokens.first(snapshot.position), requester);
    if (!node->snapshot) node->snapshot = std::move(snapshot.block);
    node->at_checkpoint |= snapshot.at_checkpoint;
  }
  if (!trail.log.empty()) {
    const Node* before = node_ending_at(tokens.first(trail.log_start), requester);
    for (Node* node = node_ending_at(tokens.first(trail.log_start + trail.log.size()), requester); node != before;
         node = node->parent) {
      const auto first = trail.log.begin() + (node->start - trail.log_start);
      if (node->log.empty()) node->log.assign(first, first + node->tokens.size());
    }
  }

  Node* last = match(tokens, requester).last;
  touch(last);
  std::size_t trailing = 0;
  for (Node* node = last; node; node = node->parent) {
    if (node->snapshot && !node->at_checkpoint && ++trailing > trailing_snapshots) node->snapshot.reset();
  }
}

void PrefixCache::touch(Node* last) {
  ++clock_;
  for (Node* node = last; node; node = node->parent) node->last_use = clock_;
}

void PrefixCache::shrink_to(std::size_t bytes) {
  const std::scoped_lock lock(mutex_);
  while (memory_.bytes_in_use() > bytes && evict_one()) {
  }
}

void PrefixCache::favour(std::vector<std::vector<TokenId>> prompts) {
  const std::scoped_lock lock(mutex_);
  favoured_ = std::move(prompts);
}

bool PrefixCache::evict_one() {
  std::set<const Node*> favoured;
  for (const std::vector<TokenId>& prompt : favoured_) {
    for (const Node* node = match(prompt, Requester::user).last; node; node = node->parent) favoured.insert(node);
  }
  enum class Need { none, favoured, latest_job };
  enum class Part { leaf, snapshot, log };
  struct Candidate {
    std::pair<Need, double> worth;
    Node* node;
    Part part;
  };
  struct Visit {
    Node* node;
    std::size_t base;  // Where the last snapshot before it lies.
    bool replayable;   // Its start can be reached from there by log rows.
  };
  std::optional<Candidate> cheapest;
  for (std::vector<Visit> open{{root_.get(), 0, true}, {port_root_.get(), 0, true}}; !open.empty();) {
    const Visit visit = open.back();
    open.pop_back();
    Node* node = visit.node;
    const auto consider = [&](Part part, std::size_t tokens_saved, std::size_t bytes) {
      const std::uint64_t age = clock_ - node->last_use;
      const Need need = age == 0 ? Need::latest_job : favoured.contains(node) ? Need::favoured : Need::none;
      const std::pair worth(tokens_saved > 0 ? need : Need::none,
                            static_cast<double>(tokens_saved) / static_cast<double>((bytes + 1) * (age + 1)));
      if (!cheapest || worth < cheapest->worth) cheapest = {worth, node, part};
    };
    const bool replayable = !memory_.recurrent() || (visit.replayable && node->log.size() == node->tokens.size());
    const std::size_t page_bytes = node->pages.size() * memory_.pages.block_bytes();
    if (node->snapshot) {
      const std::size_t pinned_pages = node->children.empty() ? page_bytes : 0;
      consider(Part::snapshot, node->end() - visit.base, memory_.snapshots.block_bytes() + pinned_pages);
    }
    if (!node->log.empty())
      consider(Part::log, replayable ? node->log.size() : 0, node->log.size() * memory_.log_rows.block_bytes());
    if (node->parent && node->children.empty() && !node->snapshot && node->log.empty()) {
      consider(Part::leaf, replayable ? node->tokens.size() : 0, page_bytes);
    }
    for (Node& child : node->children) {
      open.push_back({&child, node->snapshot ? node->end() : visit.base, node->snapshot || replayable});
    }
  }
  if (!cheapest) return false;
  Node* node = cheapest->node;
  switch (cheapest->part) {
    case Part::snapshot:
      node->snapshot.reset();
      break;
    case Part::log:
      node->log.clear();
      break;
    case Part::leaf:
      node->parent->children.remove_if([node](const Node& child) { return &child == node; });
      break;
  }
  return true;
}
}  // namespace engine
