// Makes the repository pack, and says when it is out of date.
#pragma once

#include <cstdint>
#include <functional>
#include <stop_token>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/focus.h"
#include "context_builder/index/graph.h"
#include "context_builder/index/saved_files.h"
#include "context_builder/pack.h"

namespace context_builder {
// Reads and parses the files that matter most for the focus, up to `bytes`, so that no request has to.
void parse_ahead(const Graph& graph, SavedFiles& saved, const Focus& focus, std::size_t bytes,
                 const std::stop_token& stop);

// Depends on nothing but its arguments and the saved text: not on what has been parsed before.
[[nodiscard]] std::vector<Piece> choose_pieces(const Graph& graph, SavedFiles& saved, const Focus& focus,
                                               const Budget& budget);

enum class LibraryState { current, changed, withheld };

[[nodiscard]] Staleness review_pack(const Pack& pack, SavedFiles& saved, std::uint64_t branch,
                                    const std::function<LibraryState(const Piece&)>& state_of_library);
}  // namespace context_builder
