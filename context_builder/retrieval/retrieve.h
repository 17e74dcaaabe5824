// Finds the passages that may answer a question, by symbols and by BM25 over syntax chunks.
#pragma once

#include <stop_token>
#include <vector>

#include "context_builder/retrieval/current_files.h"
#include "context_builder/search.h"

namespace context_builder {
// The best first. They do not overlap. Only the files that rank highest by the index are read. The first
// search reads every file, to count its terms.
[[nodiscard]] std::vector<Passage> retrieve(const CurrentFiles& files, const Search& search,
                                            const std::stop_token& stop = {});
}  // namespace context_builder
