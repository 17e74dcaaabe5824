// Turns a request for a refactor into a task, and what comes of it into edits against the document as it is by then.
#include "lsp/chat/refactors.h"

#include <algorithm>
#include <future>
#include <utility>

#include "completion/refactor/refactor.h"
#include "lsp/chat/saved_text.h"

namespace lsp {
namespace {
using completion::Refactoring;
using Done = std::optional<ChatTask::Done>;

std::vector<TextEdit> text_edits(const TextBuffer& buffer, const std::vector<completion::Edit>& edits) {
  std::vector<TextEdit> result;
  result.reserve(edits.size());
  for (const auto& [begin, end, text] : edits) result.push_back(buffer.edit_at(begin, end, text));
  return result;
}

// `original` is the text that the edits were made for. The file may since have been changed, opened or closed.
Refactor::Result result_for(Workspace& workspace, const std::string& uri, const std::filesystem::path& file,
                            std::string_view original, const Refactoring& refactoring) {
  const auto edits_in = [&](const TextBuffer& now) {
    return text_edits(now, completion::carry_over(original, refactoring.edits, now.text()));
  };
  WorkspaceEdit edit{.uri = uri};
  if (const OpenDocument* document = workspace.documents.find(uri)) {
    edit.version = document->version;
    edit.edits = edits_in(document->buffer);
  } else {
    const std::optional<TextBuffer> saved = saved_text(file, workspace.capabilities.encoding);
    edit.edits = edits_in(saved.value_or(TextBuffer("", workspace.capabilities.encoding)));
    edit.creates_file = !saved && !edit.edits.empty();
  }
  std::vector<std::string> warnings = refactoring.concerns;
  std::ranges::copy(refactoring.warnings, std::back_inserter(warnings));
  return {std::move(edit), std::move(warnings), refactoring.concerns};
}

// What the task's thread knows. It reaches `workspace` only through the loop.
struct Rewrite {
  Done operator()(const ChatWorkbench& bench) const { return params.instruction ? change(bench) : add_tests(bench); }

  [[nodiscard]] Done change(const ChatWorkbench& bench) const {
    const auto on_partial = [&](const std::vector<completion::Edit>& edits, std::size_t line) {
      const std::size_t done = std::clamp(line, first_line, end_line) - first_line;
      bench.show_progress("at line " + std::to_string(line + 1), 100 * done / (end_line - first_line + 1));
      if (!callbacks.on_partial) return;
      bench.loop([send = callbacks.on_partial, value = Refactor::Partial{version, text_edits(buffer, edits), line}] {
        send(value);
      });
    };
    return conclude(bench, params.uri, document,
                    completion::refactor(bench.chat, {document, selection, *params.instruction}, bench.cancelled,
                                         {.on_partial = on_partial, .on_progress = bench.on_reading()}));
  }

  [[nodiscard]] Done add_tests(const ChatWorkbench& bench) const {
    const std::filesystem::path file = completion::test_file_for(bench.chat, document.path);
    using Target = std::pair<std::string, completion::Text>;
    const auto look = std::make_shared<std::promise<Target>>();
    std::future<Target> target = look->get_future();
    bench.loop([&workspace = workspace, look, file] {
      const std::string uri = workspace.uri_of(file);
      const OpenDocument* open = workspace.documents.find(uri);
      look->set_value({uri, open != nullptr ? open->snapshot().text : nullptr});
    });
    while (target.wait_for(std::chrono::milliseconds(20)) != std::future_status::ready) {
      if (bench.cancelled.stop_requested()) return std::nullopt;
    }

    auto [uri, text] = target.get();
    if (const auto saved = text ? std::nullopt : saved_text(file, PositionEncoding::utf8)) {
      text = std::make_shared<const std::string>(saved->text());
    }
    if (!text && !may_create_files) {
      throw support::Error("this editor lets no server create a file", "create " + file.string() + " and ask again");
    }
    const completion::Document tests{file, document.language, text};
    return conclude(bench, uri, tests,
                    completion::write_tests(bench.chat, {document, selection, tests}, bench.cancelled,
                                            {.on_progress = bench.on_reading()}));
  }

  [[nodiscard]] Done conclude(const ChatWorkbench& bench, const std::string& uri, const completion::Document& target,
                              Refactoring refactoring) const {
    if (refactoring.cancelled) return std::nullopt;
    const auto send = [&workspace = workspace, on_result = callbacks.on_result, uri,
                       target](const Refactoring& result) {
      on_result(result_for(workspace, uri, target.path, target.text ? *target.text : "", result));
    };
    if (!callbacks.ask_consent || refactoring.concerns.empty())
      return {{refactoring.stats, [send, refactoring] { send(refactoring); }}};
    // The user may type while the question is open, so the edits are fitted to the document only after it.
    const std::vector<std::string> concerns = std::exchange(refactoring.concerns, {});
    const auto on_answer = [loop = bench.loop, send, refactoring](bool agreed) {
      loop([send, result = agreed ? refactoring : Refactoring()] { send(result); });
    };
    return {{refactoring.stats, [ask = callbacks.ask_consent, concerns, on_answer] { ask(concerns, on_answer); }}};
  }

  Workspace& workspace;
  Refactor::Params params;
  RefactorCallbacks callbacks;
  bool may_create_files;
  // The document as it was when the request came.
  completion::Document document;
  TextBuffer buffer;
  std::optional<std::int64_t> version;
  std::optional<completion::ByteRange> selection;
  std::size_t first_line = 0;
  std::size_t end_line = 0;
};
}  // namespace

ChatTask refactor_task(Workspace& workspace, const Refactor::Params& params, RefactorCallbacks callbacks) {
  const OpenDocument& document = workspace.documents.at(params.uri);
  if (params.version && params.version != document.version) {
    throw support::Error("the document has changed since this action was offered", "choose the action again");
  }
  const TextBuffer& buffer = document.buffer;
  Rewrite rewrite{workspace,           params, std::move(callbacks), workspace.capabilities.creates_files,
                  document.snapshot(), buffer, document.version};
  const auto [begin, end] = params.range ? buffer.offsets_of(*params.range) : std::pair<std::size_t, std::size_t>();
  if (params.range) rewrite.selection = {begin, end};
  rewrite.first_line = begin == end ? 0 : buffer.position_at(begin).line;
  rewrite.end_line = buffer.position_at(begin == end ? buffer.text().size() : end).line;
  return {.title = params.instruction ? "Refactoring" : "Writing tests",
          .document = document.path,
          .work = std::move(rewrite)};
}
}  // namespace lsp
