// `foretype refactor`: rewrites a file by an instruction, and prints the change, with that of its users, as one diff.
#include "completion/refactor/refactor.h"

#include <spdlog/spdlog.h>

#include <algorithm>

#include "cli/changed_files.h"
#include "cli/commands.h"
#include "cli/position.h"
#include "cli/project.h"
#include "cli/terminal.h"
#include "completion/chat/chat.h"
#include "completion/text.h"
#include "context_builder/text/diff.h"
#include "lsp/rpc/json_text.h"
#include "settings/options.h"

namespace cli {
namespace {
namespace fs = std::filesystem;

std::string name_in_diff(const fs::path& file, const fs::path& root) {
  const fs::path name = file.lexically_relative(root);
  if (*name.begin() != "..") return name.generic_string();
  spdlog::info("the file is outside the repository, so the diff applies in {}", file.parent_path().string());
  return file.filename().string();
}

class Refactor : public Command {
 public:
  std::vector<Parameter> parameters() override {
    return {{"FILE", "FILE[:FROM-TO]", "The file, or those lines of it", take_file_lines(target_), true},
            {"INSTRUCTION", "TEXT", "What to change", take_text(instruction_), true},
            {"--write", "", "Change the files too", take_switch(write_)},
            {"--check", "COMMAND", "Check the change with this command, on a copy of the project", take_text(check_)},
            {"--yes", "", "With --write, do not ask for consent", take_switch(yes_)}};
  }

  ExitCode run(const CommonFlags& flags) override {
    if (completion::is_blank(instruction_)) throw UsageError("the instruction is empty", "say what to change");
    const fs::path named = absolute_file(target_.file, flags);
    if (!fs::is_directory(named.parent_path()))
      throw support::Error("there is no folder " + named.parent_path().string(), "check the path, or make the folder");
    const completion::Text text = read_.text_of(named);
    if (!fs::exists(named)) {
      if (target_.lines) throw support::Error("there is no file " + named.string(), "check the path");
      spdlog::info("there is no file {}, so a new one is written", named.string());
    }
    if (write_) require_writable(fs::weakly_canonical(named));
    const fs::path root = repository_root(flags, named.parent_path());
    const completion::Refactoring result = rewrite(flags, root, named, text);

    const std::vector<ChangedFile> files = read_.changed_by(result.changes);
    for (const auto& [file, before, after] : files)
      print_exactly_or_harmless(context_builder::patch_between(name_in_diff(file, root), before, after));
    for (const auto& sentences : {result.findings.concerns(), result.findings.warnings()}) {
      for (const std::string& sentence : sentences) {
        if (sentence != result.check.message) fmt::print(stderr, "foretype: {}\n", harmless(sentence));
      }
    }
    report(result.check, !files.empty());
    if (!write_ || files.empty()) return ExitCode::done;
    if (!result.findings.concerns().empty() && !yes_ && !ask_yes_or_no("Write it all the same?").value_or(false)) {
      throw support::Error(named.string() + " was left as it is, because this change needs your consent",
                           "read the lines above, and then apply the diff or add --yes",
                           support::ErrorKind::needs_consent);
    }
    write_all(files);
    return ExitCode::done;
  }

 private:
  static void report(const completion::CheckResult& check, bool has_changes) {
    if (check.state == completion::CheckResult::State::failed)
      throw support::Error(harmless(check.message.substr(0, check.message.find_last_not_of('.') + 1)),
                           "no file was changed, but the diff can be applied and mended");
    const bool lacks_command = check.proposed || check.message == completion::CheckResult().message;
    const std::string command = check.proposed ? fmt::format("'{}'", *check.proposed) : "and a command that tests it";
    const std::string offer = lacks_command ? fmt::format(" To check it, add --check {}.", command) : "";
    if (has_changes) fmt::print(stderr, "foretype: {}{}\n", harmless(check.message), offer);
  }

  [[nodiscard]] completion::Refactoring rewrite(const CommonFlags& flags, const fs::path& root, const fs::path& file,
                                                const completion::Text& text) {
    const auto [begin, end] = offsets_of(target_, *text);
    completion::RefactorRequest request{.document = {.path = file, .text = text},
                                        .instruction = instruction_,
                                        .text_of = [this](const fs::path& other) {
                                          const completion::Text saved = read_.text_of(other);
                                          return fs::exists(other) ? saved : nullptr;
                                        }};
    if (target_.lines) request.selection = {begin, end};
    const std::size_t lines = std::ranges::count(*text, '\n') + 1;

    const settings::Settings settings = settings_for(flags, root);
    request.check = settings::check_options(settings);
    if (!check_.empty()) request.check.command = check_;
    const std::unique_ptr<completion::Chat> chat = start_chat(flags, settings, root);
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
         .on_progress = [&](std::size_t warm, std::size_t total) { reading.show("reading the prompt", warm, total); },
         .on_output =
             [&](std::string_view printed) {
               reading.end_line();
               writing.end_line();
               std::string text(printed);
               lsp::repair_utf8(text);
               fmt::print(stderr, "{}", harmless(text));
             }});
  }

  ReadFiles read_;
  FileLines target_;
  std::string instruction_;
  std::string check_;
  bool write_ = false;
  bool yes_ = false;
};
}  // namespace

NamedCommand refactor_command() {
  return {"refactor", "Rewrite a file by an instruction, and print the diff", std::make_unique<Refactor>()};
}
}  // namespace cli
