// Inline completion for an editor: follows its documents, keeps a prompt warm, and answers requests from that.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <stop_token>
#include <string>
#include <vector>

#include "completion/options.h"
#include "completion/suggestion.h"

namespace engine {
class Engine;
}

namespace completion {
struct Status {
  enum class State { warming, ready, error };  // `ready`: nothing is left to do in the background.

  State state = State::warming;
  std::string message;             // What is being done, or cause and mend.
  std::size_t context_tokens = 0;  // The budget of the whole prompt; 0 until the machine has been measured.
  std::size_t warm_tokens = 0;     // How much of the prompt the engine holds.
  std::size_t target_tokens = 0;   // What `warm_tokens` is heading for.

  bool operator==(const Status&) const = default;
};

// Has a thread of its own. Methods may be called from any thread, return at once, and take effect in the order of the
// calls. Callbacks run on that thread or the engine's, never inside a method, and must be quick.
class Completer {
 public:
  // `on_status` hears of changes of state and of progress, but not of the brief work that follows each key.
  Completer(std::shared_ptr<engine::Engine> engine, std::vector<std::filesystem::path> folders, Options options,
            std::function<void(const Status&)> on_status = {});
  // Cancels all work and answers what is pending. No callback runs once this has returned.
  ~Completer();

  void set_options(Options options);
  void set_folders(std::vector<std::filesystem::path> folders);

  void open(Document document);
  void change(std::filesystem::path path, Text text);
  void save(std::filesystem::path path);
  void close(std::filesystem::path path);
  // Files that were made, changed or deleted on disk.
  void files_changed(std::vector<std::filesystem::path> paths);

  // `reply` is called exactly once. A later request cancels this one, as does `cancelled`.
  void suggest(Cursor cursor, std::stop_token cancelled, std::function<void(Answer)> reply);

  // Says `warming` from the moment that any method above is called until all that follows from it is done.
  [[nodiscard]] Status status() const;

 private:
  class Worker;
  std::unique_ptr<Worker> worker_;
};
}  // namespace completion
