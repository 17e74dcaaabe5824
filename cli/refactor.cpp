// `foretype refactor`: rewrites a file by an instruction, and prints the change as a diff.
#include "completion/refactor/refactor.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <ranges>

#include "cli/commands.h"
#include "cli/input_file.h"
#include "cli/position.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "completion/chat/chat.h"
#include "completion/text.h"
#include "context_builder/text/diff.h"
#include "lsp/documents/text_buffer.h"
#include "settings/options.h"
#include "support/os/atomic_file.h"
#include "support/os/paths.h"

namespace cli {
namespace {
namespace fs = std::filesystem;

std::string read_source(const fs::path& file) {
  std::string bytes = read_input_file(file);
  const std::string_view valid = completion::valid_utf8_prefix(bytes);
  if (valid.size() == bytes.size()) return bytes;
  throw support::Error(fmt::format("line {} of {} is not UTF-8", std::ranges::count(valid, '\n') + 1, file.string()),
                       "save the file as UTF-8, so that no character is lost");
}

// With the file's own line ends and byte order mark.
std::string edited(const lsp::TextBuffer& original, const std::vector<completion::Edit>& edits) {
  lsp::TextBuffer buffer = original;
  for (const auto& [begin, end, text] : edits | std::views::reverse) {
    const lsp::TextEdit edit = original.edit_at(begin, end, text);
    buffer.replace(edit.range, edit.text);
  }
  return buffer.editor_text();
}

std::string name_in_diff(const fs::path& file, const fs::path& root) {
  const fs::path name = file.lexically_relative(root);
  if (*name.begin() != "..") return name.generic_string();
  spdlog::info("the file is outside the repository, so the diff applies in {}", file.parent_path().string());
  return file.filename().string();
}

void replace_contents(const fs::path& file, const std::string& before, const std::string& after) {
  support::AtomicFile draft(file);
  draft.write(std::as_bytes(std::span(after)));
  const bool can_take_its_place = draft.inherit_access();
  if (read_input_file(file) != before) {
    throw support::Error(file.string() + " changed meanwhile, so it was left as it is",
                         "apply the diff that was printed, or run the command again");
  }
  can_take_its_place ? draft.commit() : draft.commit_in_place();
}

class Refactor : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"FILE", "FILE[:FROM-TO]", "The file, or those lines of it", take_file_lines(target_), true},
            {"INSTRUCTION", "TEXT", "What to change", take_text(instruction_), true},
            {"--write", "", "Change the file too", take_switch(write_)},
            {"--yes", "", "With --write, do not ask before code or comments are dropped", take_switch(yes_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    if (completion::is_blank(instruction_)) throw UsageError("the instruction is empty", "say what to change");
    const fs::path named = absolute_file(target_.file, flags);
    const std::string before = read_source(named);
    const fs::path file = fs::canonical(named);  // A link stays a link, and git patches only what it leads to.
    if (write_ && (!fs::is_regular_file(file) || !support::may_write(file))) {
      throw support::Error("cannot write " + file.string(), "check its permissions, or leave out --write");
    }
    const lsp::TextBuffer buffer(before, lsp::PositionEncoding::utf8);
    const fs::path root = repository_root(flags, named.parent_path());
    const completion::Refactoring result = rewrite(flags, root, named, buffer.text());

    const std::string after = edited(buffer, result.changes.front().edits);
    print_exactly_or_harmless(context_builder::patch_between(name_in_diff(file, root), before, after));
    for (const auto& sentences : {result.findings.concerns(), result.findings.warnings()}) {
      for (const std::string& sentence : sentences) fmt::print(stderr, "foretype: {}\n", harmless(sentence));
    }
    if (!write_ || after == before) return ExitCode::done;
    if (!result.findings.concerns().empty() && !yes_ && !ask_yes_or_no("Write it all the same?").value_or(false)) {
      throw support::Error(file.string() + " was left as it is, because this change needs your consent",
                           "read the lines above, and then apply the diff or add --yes",
                           support::ErrorKind::needs_consent);
    }
    replace_contents(file, before, after);
    return ExitCode::done;
  }

 private:
  [[nodiscard]] completion::Refactoring rewrite(const CommonFlags& flags, const fs::path& root, const fs::path& file,
                                                std::string_view text) const {
    const auto [begin, end] = offsets_of(target_, text);
    completion::RefactorRequest request{.document = {.path = file, .text = std::make_shared<const std::string>(text)},
                                        .instruction = instruction_};
    if (target_.lines) request.selection = {begin, end};
    const std::size_t lines = std::ranges::count(text, '\n') + 1;

    const std::unique_ptr<completion::Chat> chat = start_chat(flags, root);
    ProgressMeter reading(ProgressMeter::Unit::tokens);
    ProgressMeter writing(ProgressMeter::Unit::lines);
    const std::size_t first = target_.lines ? target_.lines->first - 1 : 0;
    const std::size_t last = target_.lines ? target_.lines->second : lines;
    return completion::refactor(
        *chat, request, {},
        {.on_partial =
             [&](const auto& /*edits*/, std::size_t line) {
               reading.end_line();
               writing.show("rewriting", std::clamp(line, first, last) - first, last - first);
             },
         .on_progress = [&](std::size_t warm, std::size_t total) { reading.show("reading the prompt", warm, total); }});
  }

  FileLines target_;
  std::string instruction_;
  bool write_ = false;
  bool yes_ = false;
};
}  // namespace

NamedCommand refactor_command() {
  return {"refactor", "Rewrite a file by an instruction, and print the diff", std::make_unique<Refactor>()};
}
}  // namespace cli
