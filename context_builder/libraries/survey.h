// How the whole repository uses its libraries.
#pragma once

#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "context_builder/document.h"
#include "context_builder/index/graph.h"
#include "context_builder/libraries/uses.h"

namespace context_builder {
struct Survey {
  struct Counted {
    Meaning meaning;
    float uses = 0;
  };
  std::vector<Counted> used;                          // Of third parties.
  std::map<std::string, float, std::less<>> members;  // How often each name of a library, or after a dot, is written.
  std::map<languages::Ecosystem, Variables> variables;

  // 0 for a name that is never written, and then rising slowly.
  [[nodiscard]] float popularity(std::string_view member) const;
  [[nodiscard]] const Variables& variables_of(const LibraryScope& scope) const;
};

struct SurveyedFile {
  SharedText text;
  LibraryScope scope;
};

// Of a large repository, a sample.
[[nodiscard]] std::vector<FileId> files_to_survey(const Graph& graph);
[[nodiscard]] Survey make_survey(Resolver& resolver, std::span<const SurveyedFile> files);
}  // namespace context_builder
