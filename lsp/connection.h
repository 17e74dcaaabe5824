// Everything that belongs to one editor, from the bytes that it sends to the bytes that it gets.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "settings/invocation.h"
#include "support/post.h"

namespace host {
class ModelHost;
}

namespace lsp {
struct WindowSummary;

// What a connection needs of whatever carries its bytes.
struct Transport {
  std::function<void(std::string bytes)> write;
  std::function<void(std::int64_t process_id)> watch_editor;
  std::function<void()> close;            // The editor said `exit`. It must not destroy the connection there and then.
  std::function<void()> restart = [] {};  // Likewise, for `foretype/restart`.
  std::optional<std::string> log_file;    // Unless the log goes to standard error alone.
  bool has_come_back = false;             // The editor was in the middle of its work when an earlier server ended.
};

// Belongs to the event loop's thread. The host outlives it.
class Connection {
 public:
  Connection(host::ModelHost& host, support::Post loop, Transport transport, settings::Invocation invocation);
  // Answers the requests that are still open.
  ~Connection();

  // Takes any bytes, split anywhere.
  void receive(std::string_view bytes);

  // Reads the settings files again, and looks for the models that they name.
  void reload_settings();

  [[nodiscard]] WindowSummary summary() const;
  [[nodiscard]] bool was_shut_down() const;

 private:
  struct Parts;
  std::unique_ptr<Parts> parts_;
};
}  // namespace lsp
