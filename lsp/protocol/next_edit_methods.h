// The LSP methods behind next edits, as types.
#pragma once

#include "lsp/protocol/methods.h"

namespace lsp {
struct NextEdit {
  static constexpr std::string_view method = "foretype/nextEdit";
  struct Diagnostic {
    std::string uri;
    Range range;
    std::string message;
  };
  struct Params : PositionParams {
    std::vector<Diagnostic> diagnostics;
  };
  struct Item {
    std::string id;
    std::string uri;
    std::optional<std::int64_t> version;  // Nothing for a file that is not open.
    TextEdit edit;
    std::string old_lines;
    std::string_view source;
  };
  struct Result {
    std::optional<Item> item;
  };
};

// Its edit lies in the document that it asks about.
struct CopilotInlineEdit : NextEdit {
  static constexpr std::string_view method = "textDocument/copilotInlineEdit";
};

struct RejectNextEdit {
  static constexpr std::string_view method = "foretype/rejectNextEdit";
  struct Params {
    std::string id;
  };
};

void from_json(const nlohmann::json& json, NextEdit::Params& params);
void from_json(const nlohmann::json& json, RejectNextEdit::Params& params);
void to_json(nlohmann::json& json, const NextEdit::Result& result);
}  // namespace lsp
