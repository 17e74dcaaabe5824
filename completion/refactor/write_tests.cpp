// Has the model write a test file, and keeps of it only what adds to the one that exists.
#include <fmt/core.h>

#include <algorithm>
#include <boost/algorithm/string/replace.hpp>

#include "completion/refactor/checks.h"
#include "completion/refactor/masked_source.h"
#include "completion/refactor/old_tests.h"
#include "completion/refactor/prompt.h"
#include "completion/refactor/refactor.h"
#include "completion/refactor/reply.h"
#include "completion/refactor/writing.h"
#include "completion/text.h"
#include "support/error.h"

namespace completion {
namespace {
// New tests often need one more name in an import that is there already.
bool extends_an_import(std::string_view old_lines, std::string_view new_lines) {
  const auto imports = [](std::string_view line) {
    const std::vector<std::string> words = words_of(line);
    return std::ranges::any_of(
        words, [](const std::string& word) { return word == "import" || word == "use" || word == "require"; });
  };
  std::size_t found = 0;
  for (const char byte : new_lines) found += found < old_lines.size() && old_lines[found] == byte ? 1 : 0;
  return found == old_lines.size() && std::ranges::all_of(filled_lines(old_lines), imports);
}

// Whether the code is the old file over again, and not just an addition to it.
bool is_a_copy(std::string_view old_text, std::span<const Edit> edits) {
  std::size_t replaced = 0;
  for (const Edit& edit : edits) replaced += filled_lines(ByteRange{edit.begin, edit.end}.of(old_text)).size();
  return 2 * replaced < filled_lines(old_text).size();
}

// At the end of the file, or of its class where tests must stand in one. Opening lines that the file has are dropped.
Edit addition(const Source& tests, std::string_view old_text, std::string_view code) {
  const std::vector<std::string_view> known = filled_lines(old_text);
  const std::vector<std::string_view> lines = filled_lines(code);
  const auto first_new = std::ranges::find_if(lines, [&](const std::string_view& line) {
    const bool opens_body = &line != &lines.back() && !indentation((&line)[1]).empty();
    return std::ranges::count(known, line) == 0 || opens_body || line.starts_with('@') || line.starts_with("#[") ||
           !indentation(line).empty();
  });
  if (first_new == lines.end()) return {};
  const bool in_class = languages::identify("", tests.file).tests.in_class && known.back() == "}";
  const std::size_t at = in_class ? offset_in(old_text, known.back()) : old_text.size();
  const bool wide_gap = tests.has(languages::Language::indented_blocks) && indentation(*first_new).empty();
  return {at, at, fmt::format("{}{}", wide_gap ? "\n\n" : "\n", code.substr(offset_in(code, *first_new)))};
}

// By the line that names it.
bool repeats_a_test(const Source& tests, std::string_view code) {
  return std::ranges::any_of(test_lines(tests), [&](LineRange lines) {
    std::uint32_t header = lines.last;
    while (header > lines.first && with_preamble(tests, header) != lines.first) --header;
    return code.find(tests.lines[header]) != std::string_view::npos;
  });
}

// For a reply whose tests are nested, in a class or a `describe`, as deep as the file's last one: its new tests go
// after that one, and its new imports after the file's. Empty for any other reply.
std::vector<Edit> nested_additions(const Source& tests, const Source& reply) {
  const std::vector<LineRange> old_tests = test_lines(tests);
  const std::string_view old_margin = old_tests.empty() ? "" : indentation(tests.lines[old_tests.back().first]);
  if (old_margin.empty()) return {};
  const std::size_t end = bytes_of(tests, old_tests.back()).end;
  Edit added{end, end};
  for (const LineRange lines : test_lines(reply)) {
    const std::string_view test = reply.lines[lines];
    if (indentation(test) == old_margin && tests.text->find(test) == std::string::npos)
      added.text.append("\n").append(test);
  }
  if (added.text.empty()) return {};

  Edit imports;
  const auto is_import = [](const Row& row) { return row.tokens.front().role.is_import; };
  for (const Row& row : rows_of(tests)) {
    if (is_import(row)) imports.begin = imports.end = tests.lines.start_of(row.line + 1);
  }
  for (const Row& row : rows_of(reply)) {
    const std::string_view line = reply.lines[LineRange{row.line, row.line}];
    const bool is_one_line =
        row.tokens.front().kind == SourceToken::Kind::keyword && is_balanced(languages::identify("", reply.file), line);
    if (is_import(row) && is_one_line && imports.end > 0 && imports.end < end &&
        tests.text->find(line) == std::string::npos)
      imports.text += line;
  }
  return imports.text.empty() ? std::vector{added} : std::vector{imports, added};
}

std::string with_new_tests(const Source& tests, std::string_view code, Findings& findings) {
  const std::string& text = *tests.text;
  if (is_blank(text)) return std::string(code) + text;
  const std::string old_text = text.ends_with('\n') ? text : text + '\n';
  std::vector<Edit> edits = edits_between(old_text, code);
  bool overwrote = false;
  const auto keep_only_new_tests = [&](Edit& edit) {
    overwrote = true;
    // A new test may follow the changed lines in the same hunk, after a blank line.
    const std::size_t gap = edit.text.find("\n\n");
    edit.text = gap == std::string::npos ? "" : edit.text.substr(gap + 1);
  };
  const Source old_file = with_text(tests, old_text);
  const Source reply = with_text(tests, std::string(code));
  if (std::vector<Edit> nested = nested_additions(old_file, reply);
      !nested.empty() && !repeats_a_test(old_file, code)) {
    edits = std::move(nested);
  } else if (is_a_copy(old_text, edits)) {
    for (Edit& edit : edits) {
      const std::string_view old_lines = ByteRange{edit.begin, edit.end}.of(old_text);
      if (!is_blank(old_lines) && extends_an_import(old_lines, edit.text)) continue;
      edit.begin = edit.end;
      if (old_lines.find("\n\n") != std::string_view::npos && !is_blank(old_lines)) edit.text.clear();
      if (!is_blank(old_lines)) keep_only_new_tests(edit);
    }
  } else {
    edits = {addition(tests, old_text, code)};
  }
  // An insertion can change a test too, by adding a line to its body or a decorator above it.
  for (Edit& edit : edits) {
    const auto is_harmless = [&] {
      return keeps_old_tests(tests, with_text(tests, apply_edits(old_text, {&edit, 1})));
    };
    if (is_harmless()) continue;
    keep_only_new_tests(edit);
    if (!is_harmless()) edit = {edit.end, edit.end};
  }
  if (overwrote) findings.warn("The model also changed lines that were there; those changes were left out.");
  std::string result = apply_edits(old_text, edits);
  if (!text.ends_with('\n')) result.pop_back();
  return result;
}
}  // namespace

Refactoring write_tests(Chat& chat, const TestsRequest& request, const std::stop_token& cancelled,
                        const RefactorListener& listener) {
  const std::string_view text = *request.document.text;
  const bool has_selection = request.selection && request.selection->begin < request.selection->end;
  const ByteRange subject = whole_lines(text, has_selection ? *request.selection : ByteRange{0, text.size()});
  if (subject.begin == subject.end) throw support::Error("there is no code to test", "select the code to test");
  Document document = request.tests;
  if (!document.text) document.text = std::make_shared<const std::string>();
  const MaskedSource file(chat, document);
  const Source& tests = file.masked();
  // The tests must not be given this file's secrets, so its placeholders cannot be turned back.
  const Source source = masked_for_reading(chat, request.document);
  const support::Lines lines(text);
  const ByteRange masked_subject = bytes_of(source, {lines.line_at(subject.begin), lines.line_at(subject.end - 1)});
  const RefactorPrompts prompts(chat, source, request.document, cancelled);

  const Spelling spelling(chat.format().tokenizer(), *tests.text);
  const std::string fence = fence_for(*tests.text + std::string(subject.of(text)));
  Refactoring result;
  Writing writing{prompts.tests(masked_subject, tests, fence), spelling.seen(), fence};
  writing.may_skip_the_rest = true;
  const std::optional<std::string> written = write_block(chat, std::move(writing), cancelled, listener, result.stats);
  if (!written) return {.cancelled = true, .stats = result.stats};

  Findings& findings = result.findings;
  std::string code = spelling.restored(laid_out_like(*written, "", tests.file));
  if (code.find(context_builder::secret_placeholder) != std::string::npos) {
    boost::replace_all(code, context_builder::secret_placeholder, "changeme");
    findings.warn("The tests have `changeme` where the code has a secret.");
  }
  const Source extended = with_text(tests, with_new_tests(tests, code, findings));
  const Source after = file.revealed(without_hiding(tests, extended));
  const std::vector<Edit> edits = edits_between(*file.real().text, *after.text);
  if (edits.empty()) throw support::Error("the model wrote no new test", "select one function, and try again");
  findings.add(check_syntax(Version(file.real()), Version(after)));
  findings.throw_if_refused();
  result.changes = {{request.tests.path, request.tests.text, edits}};
  return result;
}
}  // namespace completion
