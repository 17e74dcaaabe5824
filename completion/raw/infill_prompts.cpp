#include "completion/raw/infill_prompts.h"

#include <algorithm>
#include <ranges>
#include <utility>

#include "completion/prompt/budget.h"
#include "completion/prompt/first_frame.h"
#include "completion/prompt/tail.h"
#include "completion/raw/request.h"
#include "completion/text.h"
#include "context_builder/text/text.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
struct InfillPrompts::Layout {
  Tokens head;  // The opening and the chunks.
  Frame frame;
  Infill infill;
  bool is_wide = false;
};

struct InfillPrompts::Candidate {
  std::shared_ptr<const Layout> layout;
  engine::Prompt prompt;
  std::string healing;
  std::size_t cost = 0;   // In tokens to compute.
  bool is_whole = false;  // It has all chunks, a wide frame, and room to type on.
};

// The work for one request.
class InfillPrompts::Chooser {
 public:
  Chooser(const InfillPrompts& owner, const InfillInput& input, std::size_t output_tokens)
      : owner_(owner),
        format_(owner.format_),
        context_(owner.engine_.info().context_tokens),
        text_(context_builder::clean_text(std::string(input.prefix))),
        cursor_(text_.size()) {
    text_ += context_builder::clean_text(std::string(input.suffix));
    constexpr std::size_t markers = 32;
    const std::size_t frame = wide_tokens() * 5 / 4;  // A sibling's suffix may be longer than the first.
    spell_head(input.chunks, minus(context_, std::min(output_tokens, context_ / 4) + tail_room() + frame + markers));
  }

  [[nodiscard]] bool is_truncated() const { return is_truncated_; }
  [[nodiscard]] bool has_only_chunks() const { return text_.empty() && ends_.size() > 1; }
  [[nodiscard]] engine::Prompt head_prompt(const Tokens& head) const {
    constexpr std::size_t stride = 4096;
    engine::Prompt prompt{.tokens = head};
    for (std::size_t position = stride; position < head.size(); position += stride)
      prompt.checkpoints.push_back({position});
    if (head.size() > ends_.front()) prompt.checkpoints.push_back({head.size()});
    return prompt;
  }
  [[nodiscard]] const Tokens& head() const { return head_; }

  [[nodiscard]] std::optional<Candidate> again(const std::shared_ptr<const Layout>& layout) const {
    constexpr std::size_t most_tail_bytes = 4096;
    const std::optional<std::string_view> text = layout->frame.tail(text_, cursor_, most_tail_bytes);
    if (!text || !has_head_of(*layout)) return std::nullopt;
    Tail tail = heal(format_.tokenizer(), *text);
    if (tail.tokens.size() > tail_room()) return std::nullopt;
    return candidate(layout, std::move(tail));
  }

  // The same prefix with a new suffix, as after a bracket that the editor has closed: a short one, and a whole one.
  void add_siblings(std::vector<Candidate>& candidates, const Layout& layout) const {
    if (!has_head_of(layout)) return;
    for (const bool is_wide : {false, true}) {
      if (is_wide && !layout.is_wide) break;
      const FrameLimits limits = is_wide ? wide_limits() : small_limits(smallest_first_frame);
      if (std::optional<Frame> frame = layout.frame.moved_to(format_, text_, cursor_, limits))
        candidates.push_back(fresh(layout.head.size(), std::move(*frame), is_wide));
    }
  }

  [[nodiscard]] Candidate whole() const {
    return fresh(head_.size(), cut_frame(format_, text_, cursor_, wide_limits()), true);
  }

  // The text around the cursor comes first, and then as many chunks as are cached or can be afforded.
  [[nodiscard]] Candidate quick(std::size_t affordable) const {
    const FrameLimits limits = small_limits(std::max(affordable, smallest_first_frame));
    const auto end = std::find_if(ends_.rbegin(), ends_.rend(), [&](std::size_t size) {
      const std::size_t warm = owner_.engine_.warm_tokens_for_port(std::span(head_).first(size));
      return size == ends_.front() || size - warm <= minus(affordable, limits.tokens);
    });
    return fresh(*end, cut_frame(format_, text_, cursor_, limits), false);
  }

 private:
  [[nodiscard]] std::size_t tail_room() const { return std::min<std::size_t>(576, context_ / 8); }
  // As much as llama-server takes by default.
  [[nodiscard]] std::size_t wide_tokens() const { return std::min<std::size_t>(2048, context_ * 3 / 8); }

  [[nodiscard]] FrameLimits limits_of(std::size_t tokens, std::size_t before, std::size_t after) const {
    return {.tokens = tokens,
            .lines_before = before,
            .lines_after = after,
            .tail_bytes = tail_room() / 2,
            .hides_closers = false};
  }
  // It stays some lines inside the client's usual 256, so that it lasts while the window slides.
  [[nodiscard]] FrameLimits wide_limits() const { return limits_of(wide_tokens(), 192, 24); }
  [[nodiscard]] FrameLimits small_limits(std::size_t tokens) const {
    return limits_of(std::min(tokens, wide_tokens()), 192, 8);
  }

  // The newest chunks come first, if not all fit.
  void spell_head(const std::vector<InfillInput::Chunk>& chunks, std::size_t room) {
    std::vector<Tokens> spelled;
    room = minus(room, owner_.repository_opening_.size());
    for (const auto& [file, text] : chunks | std::views::reverse) {
      if (file.size() + text.size() > room * ample_bytes_per_token) continue;
      Tokens tokens = format_.other_file(file, trim_end(context_builder::clean_text(std::string(text))));
      if (tokens.size() > room) continue;
      room -= tokens.size();
      spelled.push_back(std::move(tokens));
    }
    is_truncated_ = spelled.size() < chunks.size();
    head_ = spelled.empty() ? format_.opening() : owner_.repository_opening_;
    ends_ = {format_.opening().size()};
    for (const Tokens& tokens : spelled | std::views::reverse) {
      append(head_, tokens);
      ends_.push_back(head_.size());
    }
  }

  [[nodiscard]] bool has_head_of(const Layout& layout) const {
    return std::ranges::mismatch(layout.head, head_).in1 == layout.head.end();
  }

  [[nodiscard]] Candidate fresh(std::size_t head_size, Frame frame, bool is_wide) const {
    // The client does not name its file, but without a heading it would read as the rest of the last chunk.
    const std::string_view name = head_size > ends_.front() ? "file" : "";
    Infill infill = format_.infill(name, "", frame.prefix, frame.suffix.value_or(""));
    Tail tail = heal(format_.tokenizer(), std::string_view(text_).substr(frame.anchor, cursor_ - frame.anchor));
    Tokens head(head_.begin(), head_.begin() + static_cast<std::ptrdiff_t>(head_size));
    return candidate(
        std::make_shared<const Layout>(Layout{std::move(head), std::move(frame), std::move(infill), is_wide}),
        std::move(tail));
  }

  [[nodiscard]] Candidate candidate(const std::shared_ptr<const Layout>& layout, Tail tail) const {
    const Infill& infill = layout->infill;
    engine::Prompt prompt = head_prompt(layout->head);
    Tokens& tokens = prompt.tokens;
    if (infill.prefix_end + 1 < infill.before_tail.size())
      prompt.checkpoints.push_back({tokens.size() + infill.prefix_end});
    append(tokens, infill.before_tail);
    prompt.checkpoints.push_back({tokens.size()});
    // The model needs one token to go on from.
    if (tokens.empty() && tail.tokens.empty()) tail = {.tokens = format_.tokenizer().encode(tail.healing)};
    append(tokens, tail.tokens);
    // In PSM order every key pays for the suffix, whichever layout it uses.
    const std::size_t cost = tokens.size() - owner_.engine_.warm_tokens_for_port(tokens);
    append(tokens, infill.after_tail);
    const bool is_whole =
        layout->is_wide && layout->head.size() == head_.size() && tail.tokens.size() <= tail_room() * 2 / 3;
    return {layout, std::move(prompt), std::move(tail.healing), cost, is_whole};
  }

  const InfillPrompts& owner_;
  const Format& format_;
  std::size_t context_;
  std::string text_;
  std::size_t cursor_;
  Tokens head_;                    // With all chunks that fit.
  std::vector<std::size_t> ends_;  // Where a head may end: before any chunk, and after each.
  bool is_truncated_ = false;
};

InfillPrompts::InfillPrompts(const engine::Engine& engine, Order order)
    : engine_(engine),
      format_(engine.tokenizer(), engine.info(), "", without_fence(order)),
      repository_opening_(Format(engine.tokenizer(), engine.info(), "project", format_.order()).opening()) {}

InfillPrompts::Choice InfillPrompts::choose(const InfillInput& input, std::size_t output_tokens,
                                            std::size_t affordable) {
  constexpr std::size_t most_layouts = 8;
  static constexpr std::size_t unnoticed_tokens = 48;
  const Chooser chooser(*this, input, output_tokens);
  if (output_tokens == 0 && chooser.has_only_chunks())
    return {.prompt = chooser.head_prompt(chooser.head()), .is_truncated = chooser.is_truncated()};

  std::vector<Candidate> candidates;
  const auto is_cheap = [](const Candidate& each) { return each.cost <= unnoticed_tokens; };
  for (const auto& layout : known_) {
    if (std::optional<Candidate> found = chooser.again(layout)) candidates.push_back(std::move(*found));
  }
  if (std::ranges::none_of(candidates, is_cheap)) {
    for (const auto& layout : known_) chooser.add_siblings(candidates, *layout);
  }
  if (std::ranges::none_of(candidates, &Candidate::is_whole)) candidates.push_back(chooser.whole());

  Candidate whole =
      std::ranges::min(candidates, {}, [](const Candidate& each) { return std::pair(!each.is_whole, each.cost); });
  Candidate chosen = whole;
  if (whole.cost > std::max(affordable, unnoticed_tokens)) {
    if (std::ranges::none_of(candidates, is_cheap)) candidates.push_back(chooser.quick(affordable));
    // The longest of the cheap ones, or else the cheapest.
    chosen = std::ranges::min(candidates, {}, [](const Candidate& each) {
      return std::pair(std::max(each.cost, unnoticed_tokens), ~each.prompt.tokens.size());
    });
  }
  for (const auto& layout : {whole.layout, chosen.layout}) {
    std::erase(known_, layout);
    known_.push_front(layout);
  }
  known_.resize(std::min(known_.size(), most_layouts));
  return {.prompt = std::move(chosen.prompt),
          .healing = std::move(chosen.healing),
          .whole = chosen.layout == whole.layout ? std::nullopt : std::optional(std::move(whole.prompt)),
          .is_truncated = chooser.is_truncated()};
}
}  // namespace completion
