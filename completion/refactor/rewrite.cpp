// Rewrites the text one part after another, and checks each against the whole file.
#include "completion/refactor/rewrite.h"

#include <fmt/core.h>

#include <algorithm>

#include "completion/refactor/checks.h"
#include "completion/refactor/copied_callers.h"
#include "completion/refactor/indent_style.h"
#include "completion/refactor/masked_source.h"
#include "completion/refactor/new_imports.h"
#include "completion/refactor/prompt.h"
#include "completion/refactor/reply.h"
#include "completion/refactor/units.h"
#include "completion/refactor/writing.h"
#include "completion/text.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion {
namespace {
constexpr std::size_t most_rewritten_bytes = std::size_t{512} << 10;

ByteRange range_of(const RefactorRequest& request) {
  const std::string_view text = *request.document.text;
  const bool has_selection = request.selection && request.selection->begin < request.selection->end;
  const ByteRange range = whole_lines(text, has_selection ? *request.selection : ByteRange{0, text.size()});
  if (range.end - range.begin > most_rewritten_bytes) {
    throw support::Error(fmt::format("the text is too large to refactor: it has {} KiB, and the limit is {}",
                                     (range.end - range.begin + 1023) >> 10, most_rewritten_bytes >> 10),
                         "select the lines that should change");
  }
  return range;
}

// The file with its parts replaced. Where a last line with no LF is deleted, the line before it loses its own.
std::string with_parts(std::string_view text, std::span<const Edit> parts) {
  std::string result = apply_edits(text, parts);
  if (!text.ends_with('\n') && result.ends_with('\n')) result.resize(result.find_last_not_of('\n') + 1);
  return result;
}

// The hunks of an unfinished part. What the model has yet to copy would look deleted, so the diff counts only up to the
// last common line that holds a word. Gives how far that is.
std::size_t append_settled(std::vector<Edit>& edits, std::string_view text, ByteRange part, std::string_view code) {
  std::vector<Edit> hunks = edits_between(part.of(text), code);
  std::size_t reached = part.end - part.begin;
  for (; !hunks.empty() && !has_word(ByteRange{hunks.back().end, reached}.of(part.of(text))); hunks.pop_back())
    reached = hunks.back().begin;
  for (Edit& hunk : hunks) edits.push_back({part.begin + hunk.begin, part.begin + hunk.end, std::move(hunk.text)});
  return part.begin + reached;
}

std::size_t times_in(std::string_view text, std::string_view part) {
  std::size_t times = 0;
  for (std::size_t at = text.find(part); at != std::string_view::npos; at = text.find(part, at + part.size())) ++times;
  return times;
}

// Some servers show the model such text in disguise, which it may copy badly, and drop the token if it writes that.
void check_marker_spellings(Findings& findings, const engine::Tokenizer& tokenizer, std::string_view before,
                            std::string_view after) {
  for (const engine::TokenId token : tokenizer.special_tokens()) {
    const std::string_view spelling = tokenizer.bytes(token);
    if (!is_blank(spelling) && times_in(after, spelling) < times_in(before, spelling))
      findings.ask(fmt::format(
          "The text `{}` is gone from a line; it spells a control token, which the model may fail to copy.", spelling));
  }
}

class Rewrite {
 public:
  Rewrite(Chat& chat, const RefactorRequest& request, const std::stop_token& cancelled,
          const RefactorListener& listener)
      : chat_(chat),
        document_(request.document),
        cancelled_(cancelled),
        listener_(listener),
        range_(range_of(request)),
        file_(chat, request.document),
        scope_(scope_of(request.instruction)),
        instruction_(file_.hide(request.instruction)),
        prompts_(chat, file_.masked(), request.document, cancelled) {
    range_ = file_.to_masked(range_);
  }

  Refactoring run() && {
    const std::vector<ByteRange> parts = plan();
    for (const ByteRange part : parts) {
      if (!rewrite(part)) return {.cancelled = true, .stats = stats_};
    }
    const Source after = file_.revealed(scope_ == Scope::documentation
                                            ? with_parts(text_, done_)
                                            : with_imports(chat_, before_, with_parts(text_, done_), imports_));
    const std::vector<Edit> edits = edits_between(*file_.real().text, *after.text);
    Findings findings;
    if (edits.empty()) {
      findings_.warn("The model changed nothing.");
    } else {
      findings = judge_rewrite(real_, Version(after), scope_);
      findings.throw_if_refused();
      for (std::string& sentence : file_.lost_secrets(after)) findings.ask(std::move(sentence));
      if (chat_.engine().info().remote)
        check_marker_spellings(findings, chat_.format().tokenizer(), *file_.real().text, *after.text);
      if (parts.size() > 1) {
        findings.warn(fmt::format(
            "The text was rewritten in {} parts to fit the context; check any change that spans them.", parts.size()));
      }
    }
    findings.add(findings_);
    return {.changes = {{document_.path, document_.text, edits}}, .findings = std::move(findings), .stats = stats_};
  }

 private:
  [[nodiscard]] std::vector<ByteRange> plan() const {
    const context_builder::Budget room = prompts_.room_for_a_part(instruction_);
    const bool is_whole = range_ == whole_lines(text_, {0, text_.size()});
    if (is_whole ? prompts_.holds_whole_file(instruction_) : room.count(range_.of(text_)) <= room.tokens)
      return {range_};
    return syntax_units(before_, range_, room);
  }

  // False if it was cancelled.
  bool rewrite(ByteRange part) {
    const std::string_view original = part.of(text_);
    const Spelling spelling(chat_.format().tokenizer(), original);
    const Spelling above(chat_.format().tokenizer(), text_.substr(0, part.begin));
    const Spelling below(chat_.format().tokenizer(), text_.substr(part.end));
    std::vector<std::string> imports;
    const auto fitted = [&](std::string_view code) {
      imports = take_imports(code, before_, part);
      const std::string_view own =
          without_echo(languages::identify("", before_.file), code, above.seen(), spelling.seen(), below.seen());
      return spelling.restored(
          laid_out_like(in_style_of(own, spelling.seen(), before_.file), spelling.seen(), before_.file));
    };

    const std::string fence = fence_for(original, languages::is_prose_or_data(before_.file));
    RefactorPrompts::Rewriting prompt = prompts_.rewrite(part, instruction_, fence);
    Writing writing{std::move(prompt.job), spelling.seen(), fence};
    const std::vector<Edit> earlier = edits_between(text_, with_parts(text_, done_));
    if (listener_.on_partial) {
      writing.on_lines = [&](std::string_view code) {
        std::vector<Edit> edits = earlier;
        // Only the whole part may end without an LF.
        std::string lines = fitted(code);
        if (!lines.empty() && !lines.ends_with('\n')) lines += '\n';
        const std::size_t reached = append_settled(edits, text_, part, lines);
        listener_.on_partial(file_.to_real(std::move(edits)), before_.lines.line_at(reached));
      };
    }
    const std::optional<std::string> code = write_block(chat_, std::move(writing), cancelled_, listener_, stats_);
    if (!code) return false;
    Edit edit{part.begin, part.end, fitted(*code)};
    if (edit.text != original) check(edit, prompt.callers);
    done_.push_back(std::move(edit));
    imports_.insert(imports_.end(), imports.begin(), imports.end());
    return true;
  }

  void check(Edit& part, std::span<const context_builder::Snippet> callers) {
    const ByteRange range{part.begin, part.end};
    part.text = without_copied_callers(with_text(before_, std::string(range.of(text_))), with_text(before_, part.text),
                                       callers, findings_);
    if (!has_word(part.text) && (is_blank(part.text) || has_word(range.of(text_)))) {
      throw support::Error("the model wrote no code for these lines",
                           "try again with a more exact instruction, or delete them yourself if they should go");
    }
    const std::string text = with_parts(text_, {&part, 1});
    check_strays(before_, with_text(before_, text), range, part.text).throw_if_refused();
    // A fault in the first of many parts should not wait for the last.
    if (range != range_) judge_rewrite(real_, Version(file_.revealed(text)), scope_).throw_if_refused();
  }

  Chat& chat_;
  const Document& document_;
  const std::stop_token& cancelled_;
  const RefactorListener& listener_;
  ByteRange range_;
  MaskedSource file_;
  const Scope scope_;
  const std::string instruction_;
  const RefactorPrompts prompts_;
  const Version real_{file_.real()};
  // The model works on the masked text, to which the range and the parts refer.
  const Source& before_ = file_.masked();
  const std::string_view text_ = *before_.text;
  std::vector<Edit> done_;            // One for each finished part.
  std::vector<std::string> imports_;  // That were taken out of those.
  Findings findings_;
  engine::Stats stats_;
};
}  // namespace

Refactoring rewrite_file(Chat& chat, const RefactorRequest& request, const std::stop_token& cancelled,
                         const RefactorListener& listener) {
  return Rewrite(chat, request, cancelled, listener).run();
}
}  // namespace completion
