#include "completion/check/repair.h"

#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/erase.hpp>
#include <ranges>
#include <set>

#include "completion/chat/chat.h"
#include "completion/check/checker.h"
#include "completion/check/usual_command.h"
#include "completion/check/withheld_output.h"
#include "completion/refactor/interface_changes.h"
#include "context_builder/index/graph.h"
#include "context_builder/repository.h"
#include "context_builder/retrieval/current_files.h"
#include "context_builder/retrieval/roles.h"
#include "context_builder/secrets/masking.h"
#include "support/os/paths.h"

namespace completion {
namespace {
namespace fs = std::filesystem;

constexpr std::size_t most_rounds = 3;
constexpr std::size_t most_units_a_round = 4;
constexpr std::size_t most_quoted_bytes = 1200;

// Lines that may be at fault, the likeliest kind first.
struct Suspect {
  enum class Kind { changed_and_named, user, changed, unchanged };

  Kind kind;
  fs::path file;
  LineRange lines;
  std::size_t output_line = 0;  // Where the output speaks of it.
};

// One round of repairs.
class Repair {
 public:
  Repair(RefactorSteps& steps, const fs::path& root, const CheckVerdict& verdict)
      : steps_(steps),
        root_(root),
        output_(verdict.output),
        files_(steps.chat.repository().current_files()),
        withheld_(withheld_lines(output_, steps.chat.repository().folders(), files_)) {}

  // Says whether anything changed. `tried` keeps the model from being asked the same twice, to say the same again.
  bool run(std::set<std::string>& tried) const {
    std::vector<Suspect> all = suspects();
    std::ranges::stable_sort(all, {}, &Suspect::kind);
    std::size_t asked = 0;
    for (auto first = all.begin(); first != all.end();) {
      const auto end = std::find_if(first, all.end(), [&](const Suspect& each) { return each.kind != first->kind; });
      std::vector<Suspect> batch;
      for (; first != end; ++first) {
        const context_builder::SharedSource source = steps_.source_of(first->file);
        if (asked == most_units_a_round ||
            !tried.insert(std::string(bytes_of(*source, first->lines).of(*source->text)) + quote(first->output_line))
                 .second)
          continue;
        batch.push_back(*first);
        ++asked;
      }
      if (mend(std::move(batch))) return true;
    }
    return false;
  }

 private:
  // From the bottom up, so that the lines of those to come stay put, but for new imports.
  bool mend(std::vector<Suspect> batch) const {
    std::ranges::sort(batch, std::greater(), [](const Suspect& each) { return each.lines.first; });
    std::vector<std::string> texts;
    for (const Suspect& each : batch) {
      const context_builder::SharedSource source = steps_.source_of(each.file);
      texts.emplace_back(bytes_of(*source, each.lines).of(*source->text));
    }
    bool has_changed = false;
    for (std::size_t i = 0; i < batch.size(); ++i) {
      const context_builder::SharedSource source = steps_.source_of(batch[i].file);
      const std::size_t at =
          source ? source->text->find(texts[i],
                                      source->lines.start_of(std::min(batch[i].lines.first, source->lines.count() - 1)))
                 : std::string::npos;
      if (at == std::string::npos) continue;
      const LineRange lines = lines_of(*source, {at, at + texts[i].size()});
      if (!steps_.rewrite_aside(*source, lines, instruction(batch[i]))) continue;
      has_changed = true;
      if (context_builder::is_test_path(source->path))
        steps_.findings.ask(
            fmt::format("The test at {} was changed because it failed.", RefactorSteps::site(*source, lines.first)));
    }
    return has_changed;
  }

  [[nodiscard]] std::string instruction(const Suspect& suspect) const {
    const std::string_view asked = trim(steps_.request.instruction);
    const std::string failure = quote(suspect.output_line);
    return fmt::format(
        "{0}{1}{2}Now the check fails:\n{3}\n{4}{3}\nFix these lines so that it passes, and keep the change.",
        asked.empty() ? "" : "I have made this change: ", asked, asked.empty() ? "" : "\n", fence_for(failure),
        failure);
  }

  // The new lines around one, but for those that may quote an excluded file.
  [[nodiscard]] std::string quote(std::size_t around) const {
    constexpr std::size_t lines_above = 6;
    std::string text;
    for (std::size_t i = 0; i < output_.size() && text.size() < most_quoted_bytes; ++i) {
      const OutputLine& line = output_[i];
      if (i + lines_above >= around && line.is_new && !withheld_[i]) text += line.text + '\n';
    }
    boost::erase_all(text, root_.native() + '/');
    return context_builder::masked("output.log", text);
  }

  // A tool may print a path from any folder, so its end is enough if only one file has it.
  [[nodiscard]] std::optional<fs::path> file_named(std::string_view printed) const {
    fs::path direct = (root_ / printed).lexically_normal();
    for (const Proposal::File& file : steps_.proposal.files()) {
      if (file.path.is_absolute() && files_.canonical(file.path) == direct) return file.path;
    }
    if (files_.source_of(direct)) return direct;
    const std::string end =
        '/' + std::string(printed.substr(std::min(printed.find_first_not_of("./"), printed.size())));
    std::optional<fs::path> found;
    for (const context_builder::CurrentFiles::Entry& entry : files_.entries()) {
      if (!entry.skimmed->file.ends_with(end)) continue;
      if (found) return std::nullopt;
      found = entry.skimmed->file;
    }
    return found;
  }

  [[nodiscard]] std::vector<Suspect> suspects() const {
    constexpr std::size_t most_sites = 40;
    using enum Suspect::Kind;
    const auto failure = std::ranges::find_if(output_, &OutputLine::is_new_failure);
    const std::size_t first_failure = failure == output_.end() ? 0 : failure - output_.begin();
    std::vector<Suspect> found;
    std::set<std::string> changed_names;
    for (const Proposal::File& file : steps_.proposal.files()) {
      const context_builder::SharedSource source = steps_.source_of(file.path);
      if (!source) continue;
      const Source base = with_text(*source, file.base ? *file.base : "");
      for (const LineRange lines : changed_units(*base.text, *source))
        found.push_back({changed, file.path, lines, first_failure});
      for (const InterfaceChange& change : interface_changes(base, *source))
        changed_names.insert({change.old_name, change.new_name, change.old_type_name.value_or("")});
    }
    std::size_t sites = 0;
    for (std::size_t i = 0; i < output_.size(); ++i) {
      for (const OutputSite& site : output_[i].sites) {
        const std::optional<fs::path> file =
            output_[i].is_new && ++sites <= most_sites ? file_named(site.path) : std::nullopt;
        const context_builder::SharedSource source = file ? steps_.source_of(*file) : nullptr;
        if (!source || site.line >= source->lines.count()) continue;
        const LineRange lines = unit_around(*source, site.line);
        const auto known = std::ranges::find_if(found, [&](const Suspect& each) {
          return each.file == *file && each.lines.first <= lines.last && lines.first <= each.lines.last;
        });
        bool is_user = false;
        context_builder::for_each_word(source->lines[site.line], [&](std::string_view word) {
          is_user |= changed_names.contains(std::string(word));
        });
        if (known != found.end() && known->kind == changed) *known = {changed_and_named, *file, known->lines, i};
        // A test that does not use what has changed is right, and the code is wrong.
        if (known == found.end() && (is_user || !context_builder::is_test_path(source->path)))
          found.push_back({is_user ? user : unchanged, *file, lines, i});
      }
    }
    return found;
  }

  RefactorSteps& steps_;
  const fs::path& root_;
  const std::vector<OutputLine>& output_;
  const context_builder::CurrentFiles files_;
  const std::vector<bool> withheld_;  // For each line of the output.
};

// The workspace folder that holds the document.
std::optional<fs::path> project_of(const RefactorSteps& steps) {
  const fs::path& file = steps.request.document.path;
  for (const fs::path& folder : steps.chat.repository().folders()) {
    if (file.is_absolute() && support::is_below(weakly_canonical(file).native(), folder.native())) return folder;
  }
  return std::nullopt;
}

CheckResult checked_in_rounds(RefactorSteps& steps, const fs::path& root) {
  using enum CheckResult::State;
  Checker checker(steps, root);
  CheckVerdict verdict = checker.check();
  auto best = std::tuple(verdict, steps.proposal, steps.findings);
  std::set<std::string> tried;
  std::size_t rounds = 0;
  const bool may_change_code = scope_of(steps.request.instruction) == Scope::anything;
  while (may_change_code && verdict.state == failed && rounds < most_rounds &&
         Repair(steps, root, verdict).run(tried)) {
    ++rounds;
    // To undo the change is no repair.
    if (steps.proposal.is_empty()) break;
    verdict = checker.check();
    if (verdict.state == passed ||
        (verdict.new_failures() > 0 && verdict.new_failures() < std::get<0>(best).new_failures()))
      best = {verdict, steps.proposal, steps.findings};
  }
  std::tie(verdict, steps.proposal, steps.findings) = best;

  std::string message = fmt::format("{} `{}` {}", verdict.state == not_checked ? "Not checked:" : "The check",
                                    steps.request.check.command.value(), verdict.reason);
  if (rounds > 0) message += fmt::format(", after {} round{} of repairs", rounds, rounds > 1 ? "s" : "");
  const auto first = std::ranges::find_if(
      verdict.output, [](const OutputLine& line) { return line.is_new_failure() && !line.text.starts_with("=="); });
  return {verdict.state,
          first == verdict.output.end() ? message + '.' : fmt::format("{}: {}", message, trim(first->text))};
}
}  // namespace

CheckResult check_and_repair(RefactorSteps& steps) {
  const std::optional<fs::path> root = project_of(steps);
  if (steps.proposal.is_empty()) return {};
  if (!steps.request.check.command) return {.proposed = root ? usual_check_command(*root) : std::nullopt};
  if (!root) return {.message = "Not checked: the file is not in a folder of the workspace."};
  try {
    return checked_in_rounds(steps, *root);
  } catch (const EngineFailed&) {
    throw;
  } catch (const support::Error& error) {
    return {.message = fmt::format("Not checked: {}.", error.what())};
  }
}
}  // namespace completion
