// Rewrites a file or a selection by an instruction, and checks what the model wrote.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <optional>
#include <stop_token>
#include <string>
#include <vector>

#include "completion/refactor/actions.h"
#include "completion/refactor/edits.h"
#include "completion/refactor/findings.h"
#include "completion/suggestion.h"
#include "context_builder/change_set.h"
#include "engine/job.h"

namespace completion {
class Chat;

struct RefactorRequest {
  Document document;
  std::optional<ByteRange> selection;  // Widened to whole lines. Absent or empty: the whole file.
  std::string instruction;
};

struct Refactoring {
  bool cancelled = false;  // Then there are no changes.
  // No unchanged line is touched, and the final newline stays as it was. A file has no edits, and there is a warning,
  // if nothing changed.
  context_builder::ChangeSet changes;
  Findings findings;  // No refusals. Where there is no preview, the user has to agree to the concerns first.
  engine::Stats stats;
};

// Either may be empty. They run on the calling thread.
struct RefactorListener {
  // All hunks so far, unchecked and for preview only, and the line of the original (from 0) that the model has reached.
  std::function<void(const std::vector<Edit>& edits, std::size_t line)> on_partial;
  std::function<void(std::size_t warm_tokens, std::size_t prompt_tokens)> on_progress;
};

// Blocks, so give it a thread of its own. Throws support::Error for
// every refusal, and if the engine fails.
[[nodiscard]] Refactoring refactor(Chat& chat, const RefactorRequest& request, const std::stop_token& cancelled = {},
                                   const RefactorListener& listener = {});

// Where the tests of a source file belong, by its language's convention: a file that exists, or else one to create,
// whose folder may not exist either. Throws support::Error for a text that is not on disk.
[[nodiscard]] std::filesystem::path test_file_for(const Chat& chat, const std::filesystem::path& source);

struct TestsRequest {
  Document document;
  std::optional<ByteRange> selection;
  // The path that `test_file_for` gave, and its text as it is now, open or on disk: null if there is no such file.
  Document tests;
};

// Like `refactor`, but it changes or creates `request.tests`, and only ever adds to it.
[[nodiscard]] Refactoring write_tests(Chat& chat, const TestsRequest& request, const std::stop_token& cancelled = {},
                                      const RefactorListener& listener = {});
}  // namespace completion
