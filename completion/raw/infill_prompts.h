// Prompts for clients that send a window of text around the cursor and chunks of other files, as llama.vim does.
#pragma once

#include <cstddef>
#include <deque>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/prompt/frame.h"
#include "engine/engine.h"

namespace completion {
struct InfillInput {
  struct Chunk {
    std::string file;
    std::string text;
  };

  std::vector<Chunk> chunks;  // The oldest first.
  std::string prefix;
  std::string suffix;
};

// The client's window slides with every new line, so a prompt made of all of it would never be found in the cache. The
// frames of recent requests are therefore remembered, and used again while they are true of the text. A prompt holds
// only text that its own request has sent, since callers must not learn each other's code.
class InfillPrompts {
 public:
  struct Choice {
    engine::Prompt prompt;
    std::string healing;
    // If the prompt leaves out text to save time: the one with all of it, which is worth warming.
    std::optional<engine::Prompt> whole;
    bool is_truncated = false;  // The context has no room for some chunks.
  };

  // The engine must outlive every call.
  InfillPrompts(const engine::Engine& engine, Order order);

  [[nodiscard]] const Format& format() const { return format_; }
  // `affordable` is how many prompt tokens the client will wait for. A smallest frame may exceed it.
  [[nodiscard]] Choice choose(const InfillInput& input, std::size_t output_tokens, std::size_t affordable);

 private:
  struct Layout;
  struct Candidate;
  class Chooser;

  const engine::Engine& engine_;
  Format format_;
  Tokens repository_opening_;                        // Takes the place of the format's where chunks follow.
  std::deque<std::shared_ptr<const Layout>> known_;  // The latest first.
};
}  // namespace completion
