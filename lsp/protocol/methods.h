// The LSP methods that foretype speaks, as types, with the parts of their messages that it uses.
#pragma once

#include <cstddef>
#include <cstdint>
#include <nlohmann/json_fwd.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "completion/prompt/prompt_report.h"
#include "engine/job.h"
#include "lsp/documents/position.h"
#include "settings/assignment.h"
#include "support/error.h"

namespace lsp {
// Parameters that are ignored, or a null result.
struct Nothing {};

struct ClientCapabilities {
  PositionEncoding encoding = PositionEncoding::utf16;  // The first on its list that we know.
  bool shows_progress = false;
  bool registers_watchers = false;
  bool shows_ghost_text = false;
  bool shows_documents = false;
  bool resolves_edits = false;  // Of code actions.
  bool takes_versioned_edits = false;
  bool creates_files = false;
  bool shows_status = false;  // It follows `foretype/statusChanged`, and shows progress and model errors itself.
};

struct Initialize {
  static constexpr std::string_view method = "initialize";
  struct Params {
    std::optional<std::int64_t> process_id;
    ClientCapabilities capabilities;
    std::vector<std::string> folder_uris;  // From `workspaceFolders`, or else `rootUri`.
    std::optional<std::string> root_path;
    std::vector<settings::Assignment> settings;
  };
  struct Result {
    PositionEncoding encoding;
    bool offers_menu = false;
  };
};

struct Initialized {
  static constexpr std::string_view method = "initialized";
  using Params = Nothing;
};

struct Shutdown {
  static constexpr std::string_view method = "shutdown";
  using Params = Nothing;
  using Result = Nothing;
};

struct Exit {
  static constexpr std::string_view method = "exit";
  using Params = Nothing;
};

struct DocumentParams {
  std::string uri;
};

struct DidOpen {
  static constexpr std::string_view method = "textDocument/didOpen";
  struct Params {
    std::string uri;
    std::optional<std::int64_t> version;
    std::string language_id;
    std::string text;
  };
};

struct ContentChange {
  std::optional<Range> range;  // Without one, the whole text.
  std::string text;
};

struct DidChange {
  static constexpr std::string_view method = "textDocument/didChange";
  struct Params {
    std::string uri;
    std::optional<std::int64_t> version;
    std::vector<ContentChange> changes;
  };
};

struct DidSave {
  static constexpr std::string_view method = "textDocument/didSave";
  using Params = DocumentParams;
};

struct DidClose {
  static constexpr std::string_view method = "textDocument/didClose";
  using Params = DocumentParams;
};

struct DidChangeConfiguration {
  static constexpr std::string_view method = "workspace/didChangeConfiguration";
  struct Params {
    std::vector<settings::Assignment> settings;
  };
};

struct DidChangeWorkspaceFolders {
  static constexpr std::string_view method = "workspace/didChangeWorkspaceFolders";
  struct Params {
    std::vector<std::string> added_uris;
    std::vector<std::string> removed_uris;
  };
};

struct DidChangeWatchedFiles {
  static constexpr std::string_view method = "workspace/didChangeWatchedFiles";
  struct Params {
    std::vector<std::string> uris;
  };
};

struct PositionParams {
  std::string uri;
  Position position;
};

struct InlineCompletion {
  static constexpr std::string_view method = "textDocument/inlineCompletion";
  struct Params : PositionParams {
    bool invoked = true;               // By the user's own command, rather than by typing.
    std::optional<TextEdit> selected;  // In the editor's own menu.
  };
  struct Result {
    std::vector<TextEdit> items;
  };
};

// Its partial values are results too.
struct StreamedInlineCompletion : InlineCompletion {
  static constexpr std::string_view method = "foretype/inlineCompletion";
};

struct MenuCompletion {
  static constexpr std::string_view method = "textDocument/completion";
  using Params = PositionParams;
  struct Item {
    std::string label;
    TextEdit edit;
  };
  struct Result {
    std::vector<Item> items;
  };
};

struct DismissSuggestion {
  static constexpr std::string_view method = "foretype/dismissSuggestion";
  using Params = Nothing;
};

struct CursorRests {
  static constexpr std::string_view method = "foretype/cursor";
  using Params = PositionParams;
};

struct Prompt {
  static constexpr std::string_view method = "foretype/prompt";
  using Params = PositionParams;
  struct Result {
    completion::PromptReport report;
  };
};

struct Status {
  static constexpr std::string_view method = "foretype/status";
  enum class State { loading, warming, ready, error, idle, paused };
  using Params = Nothing;
  struct Result {
    State state = State::loading;
    std::string message;
    std::optional<std::string> model;
    std::size_t context_tokens = 0;
    std::size_t warm_tokens = 0;
    std::optional<std::string> device;
    std::optional<std::size_t> percent;
    support::ErrorKind error_kind = support::ErrorKind::other;  // While the state is `error` or `paused`.
    std::optional<std::string> gpu_unused;
    std::optional<std::string> remote;
    std::optional<std::int64_t> process_id;
    std::optional<std::string> log_file;
    std::optional<engine::Stats> last;
  };
};

struct Pull {
  static constexpr std::string_view method = "foretype/pull";
  struct Params {
    std::optional<std::string> name;
    bool consent = false;
  };
  struct Result {
    std::optional<std::string> path;  // Nothing if the user said no.
    std::vector<std::string> notes;
  };
};

struct Pause {
  static constexpr std::string_view method = "foretype/pause";
  using Params = Nothing;
  using Result = Nothing;
};

struct Resume : Pause {
  static constexpr std::string_view method = "foretype/resume";
};

struct Restart {
  static constexpr std::string_view method = "foretype/restart";
  using Params = Nothing;
};

// The rest go from the server to the editor.

struct StatusChanged {
  static constexpr std::string_view method = "foretype/statusChanged";
  using Params = Status::Result;
};

struct ShowMessage {
  static constexpr std::string_view method = "window/showMessage";
  enum class Type { error = 1, warning = 2, info = 3 };
  struct Params {
    Type type;
    std::string message;
  };
};

struct RegisterWatchers {
  static constexpr std::string_view method = "client/registerCapability";
  struct Params {
    std::vector<std::string> globs;
  };
};

struct CreateProgress {
  static constexpr std::string_view method = "window/workDoneProgress/create";
  struct Params {
    std::string token;
  };
};

// The one that goes the other way: the user has pressed the indicator's button.
struct CancelProgress {
  static constexpr std::string_view method = "window/workDoneProgress/cancel";
  using Params = CreateProgress::Params;
};

struct Activity {
  std::string title;
  std::string message;
  std::size_t percentage = 0;
  bool cancellable = false;

  bool operator==(const Activity&) const = default;
};

struct ReportProgress {
  static constexpr std::string_view method = "$/progress";
  enum class Kind { begin, report, end };
  struct Params {
    std::string token;
    Kind kind;
    Activity activity;
  };
};

// These throw RpcError, which names the field that is missing or of the wrong type.
void from_json(const nlohmann::json& json, Nothing& params);
void from_json(const nlohmann::json& json, Initialize::Params& params);
void from_json(const nlohmann::json& json, DocumentParams& params);
void from_json(const nlohmann::json& json, DidOpen::Params& params);
void from_json(const nlohmann::json& json, DidChange::Params& params);
void from_json(const nlohmann::json& json, DidChangeConfiguration::Params& params);
void from_json(const nlohmann::json& json, DidChangeWorkspaceFolders::Params& params);
void from_json(const nlohmann::json& json, DidChangeWatchedFiles::Params& params);
void from_json(const nlohmann::json& json, CancelProgress::Params& params);
void from_json(const nlohmann::json& json, PositionParams& params);
void from_json(const nlohmann::json& json, Pull::Params& params);
void from_json(const nlohmann::json& json, InlineCompletion::Params& params);

void to_json(nlohmann::json& json, const Nothing& result);
void to_json(nlohmann::json& json, const Initialize::Result& result);
void to_json(nlohmann::json& json, const InlineCompletion::Result& result);
void to_json(nlohmann::json& json, const MenuCompletion::Result& result);
void to_json(nlohmann::json& json, const Prompt::Result& result);
void to_json(nlohmann::json& json, const Status::Result& result);
void to_json(nlohmann::json& json, const Pull::Result& result);
void to_json(nlohmann::json& json, const ShowMessage::Params& params);
void to_json(nlohmann::json& json, const RegisterWatchers::Params& params);
void to_json(nlohmann::json& json, const CreateProgress::Params& params);
void to_json(nlohmann::json& json, const ReportProgress::Params& params);
}  // namespace lsp
