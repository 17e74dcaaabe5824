// The context that plain retrieval would choose: BM25 over chunks, asked with the lines around the cursor.
#pragma once

#include <memory>
#include <vector>

#include "context_builder/budget.h"
#include "context_builder/cursor.h"
#include "context_builder/repository.h"

namespace context_builder {
class Bm25Baseline {
 public:
  // Reads and chunks every file that the exclusion rule lets in.
  explicit Bm25Baseline(const WorkspaceOptions& workspace);
  ~Bm25Baseline();

  // Chunks of files other than the cursor's, the best first.
  [[nodiscard]] std::vector<Snippet> retrieve(const Cursor& cursor, const Budget& budget) const;

 private:
  struct Chunks;
  std::unique_ptr<Chunks> chunks_;
};
}  // namespace context_builder
