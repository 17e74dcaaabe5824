// Reads a whole workspace, apart from any index.
#include "context_builder/quality/corpus.h"

#include "context_builder/index/in_parallel.h"
#include "context_builder/index/saved_files.h"
#include "context_builder/index/walk.h"

namespace context_builder {
std::vector<SharedSource> read_corpus(const WorkspaceOptions& workspace) {
  Exclusion exclusion(workspace);
  SavedFiles saved(exclusion);
  ScanReport report;
  const std::vector<Place> files = walk(exclusion, workspace.max_files, {}, report).files;
  std::vector<SharedSource> sources(files.size());
  in_parallel(0, files.size(), {}, [&](std::size_t index) {
    sources[index] = saved.current(files[index].file);
    if (sources[index]) static_cast<void>(sources[index]->outline());
  });
  std::erase(sources, nullptr);
  return sources;
}
}  // namespace context_builder
