// Spells a client's request for one model, and checks all that the client gave.
#include "completion/raw/raw_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <set>

#include "completion/chat/chat_format.h"
#include "completion/prompt/format.h"
#include "completion/prompt/tail.h"
#include "completion/text.h"
#include "context_builder/text/text.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
constexpr std::size_t checkpoint_stride = 8192;
constexpr std::size_t lines_per_anchor = 8;
constexpr std::size_t longest_tail_bytes = 1024;
constexpr std::size_t most_output_for_typing = 256;
// Editors' keys wait behind a job of their own class, so a long prefill must not be one.
constexpr std::size_t most_prefill_for_typing = 1024;

[[noreturn]] void fail_too_long(std::size_t context, std::string_view size) {
  throw PromptTooLong(
      fmt::format("this model's maximum context length is {} tokens, and the prompt alone has {}", context, size),
      "shorten the prompt, or choose a model with a longer context");
}

// Nothing is remembered between requests, so the anchor follows from the text alone. It moves once in so many lines.
std::size_t anchor_of(std::string_view prefix) {
  const auto line = static_cast<std::size_t>(std::ranges::count(prefix, '\n'));
  const std::size_t tail_lines = line == 0 ? 0 : (line - 1) % lines_per_anchor + 1;
  for (const std::size_t lines : {tail_lines, std::size_t{0}}) {
    const std::size_t anchor = lines_up(prefix, prefix.size(), lines);
    if (prefix.size() - anchor <= longest_tail_bytes) return anchor;
  }
  constexpr std::size_t step = longest_tail_bytes / 2;
  return character_start(prefix, (prefix.size() / step - 1) * step);
}

// Visits a request's input.
class Speller {
 public:
  explicit Speller(const engine::Engine& engine) : model_(engine.info()), tokenizer_(engine.tokenizer()) {
    append(direct_.job.stop_tokens, tokenizer_.end_tokens());
  }

  void operator()(const Tokens& given) {
    tokens() = given;
    mark_before_suffix();
  }

  void operator()(const TextInput& input) {
    refuse_if_far_too_long(input.text);
    tokens() = input.parse_special ? tokenizer_.encode_with_special(input.text) : tokenizer_.encode(input.text);
    const auto begin = tokenizer_.begin_token();
    if (begin && (tokens().empty() || tokens().front() != *begin)) tokens().insert(tokens().begin(), *begin);
    mark_before_suffix();
    if (input.ends_file) stop_as_infill();
  }

  void operator()(const SpelledInfill& input) {
    fill_as(Format(tokenizer_, model_, "", input.order));
    direct_.job.prompt = input.prompt;
    direct_.job.healing = input.healing;
    has_own_checkpoints_ = true;
  }

  void operator()(const FillInput& input) {
    const Format format(tokenizer_, model_, "", without_fence(input.order));
    fill_as(format);
    tokens() = format.opening();

    refuse_if_far_too_long(input.prefix);
    const std::string prefix = context_builder::clean_text(std::string(input.prefix));
    std::string suffix;
    if (format.fills_middle()) {
      refuse_if_far_too_long(input.suffix);
      suffix = context_builder::clean_text(std::string(input.suffix));
    }
    const std::size_t anchor = format.fills_middle() ? anchor_of(prefix) : 0;
    const Infill infill = format.infill("", "", std::string_view(prefix).substr(0, anchor), suffix);
    // The prefix's last token may merge with what comes to follow it.
    if (format.fills_middle()) checkpoints_.insert(tokens().size() + infill.prefix_end - 1);
    append(tokens(), infill.before_tail);
    if (format.fills_middle()) checkpoints_.insert(tokens().size());

    const std::string_view tail = std::string_view(prefix).substr(anchor);
    Tail healed = heal(tokenizer_, tail);
    // The model needs one token to go on from.
    if (tokens().empty() && healed.tokens.empty()) healed = {.tokens = tokenizer_.encode(tail)};
    append(tokens(), healed.tokens);
    append(tokens(), infill.after_tail);
    direct_.job.healing = std::move(healed.healing);
  }

  void operator()(const ChatInput& input) {
    const ChatFormat format(model_, tokenizer_);
    const Tokens opening = format.opening();
    tokens() = opening;
    for (const ChatInput::Message& message : input.messages) {
      refuse_if_far_too_long(message.text);
      if (message.role == ChatInput::Role::system) {
        append(tokens(), std::span<const engine::TokenId>(format.system(message.text)).subspan(opening.size()));
        if (&message == &input.messages.front()) checkpoints_.insert(tokens().size());
      } else if (message.role == ChatInput::Role::user) {
        append(tokens(), format.user(message.text));
      } else {
        add_answer(format, message.text, &message == &input.messages.back());
      }
    }

    if (input.messages.back().role != ChatInput::Role::assistant) {
      if (input.thinking) direct_.end_of_thinking = format.end_of_thinking();
      checkpoints_.insert(tokens().size());
      append(tokens(), format.assistant_start(input.thinking));
    }
    direct_.job.banned_tokens = format.banned_tokens(direct_.end_of_thinking.has_value());
  }

  [[nodiscard]] bool fills_middle() const { return fills_middle_; }

  // Prompts that share a start share its round positions too, wherever they come to differ.
  [[nodiscard]] RawJob conclude() && {
    if (has_own_checkpoints_) return std::move(direct_);
    const std::size_t size = tokens().size();
    for (std::size_t position = checkpoint_stride; position < size; position += checkpoint_stride)
      checkpoints_.insert(position);
    for (const std::size_t stride : {1024, 256}) checkpoints_.insert(size / stride * stride);
    checkpoints_.erase(0);
    for (const std::size_t position : checkpoints_) direct_.job.prompt.checkpoints.push_back({position});
    return std::move(direct_);
  }

 private:
  Tokens& tokens() { return direct_.job.prompt.tokens; }

  void stop_as_infill() {
    direct_.job.stop_tokens = Format(tokenizer_, model_, "", Order::psm).stop_tokens();
    fills_middle_ = true;
  }

  void fill_as(const Format& format) {
    direct_.job.stop_tokens = format.stop_tokens();
    direct_.job.banned_tokens = format.banned_tokens();
    fills_middle_ = true;
    if (format.fills_middle()) return;
    direct_.warning = fmt::format(
        "{} cannot fill in the middle, so it continued the prompt without seeing the suffix; choose a model that "
        "`foretype models` lists as trained for that",
        model_.name);
  }

  // Tokenizing megabytes takes seconds, for which other requests would wait. Slices let the count stop early. Their
  // cuts add a few tokens, so only a count well past the context is proof.
  void refuse_if_far_too_long(std::string_view text) {
    constexpr std::size_t slice = 64 << 10;
    const std::size_t context = model_.context_tokens;
    const std::size_t proof = context + context / 4;
    std::size_t count = tokens().size();
    const bool is_suspect = text.size() > std::max(slice, context * ample_bytes_per_token);
    for (std::size_t at = 0; is_suspect && at < text.size() && count <= proof; at += slice) {
      count += tokenizer_.encode_with_special(text.substr(at, slice)).size();
    }
    if (count > proof) fail_too_long(context, fmt::format("over {}", proof));
  }

  // Spelled as when the model wrote it, empty think block and all, so that the cache still holds it.
  void add_answer(const ChatFormat& format, std::string_view text, bool is_last) {
    if (is_last) checkpoints_.insert(tokens().size());
    append(tokens(), format.assistant_start());
    append(tokens(), tokenizer_.encode(text));
    if (!is_last) append(tokens(), format.assistant_end());
  }

  // In the usual order, each key changes the last few tokens before the suffix.
  void mark_before_suffix() {
    constexpr std::size_t unsettled = 8;
    constexpr std::size_t stride = 32;
    const auto marker = tokenizer_.find_special(family_of(model_, tokenizer_).infill.suffix);
    const auto found = marker ? std::ranges::find(tokens(), *marker) : tokens().end();
    if (found == tokens().end()) return;
    stop_as_infill();
    const auto position = static_cast<std::size_t>(found - tokens().begin());
    checkpoints_.insert((position - std::min(position, unsettled)) / stride * stride);
  }

  const engine::ModelInfo& model_;
  const engine::Tokenizer& tokenizer_;
  RawJob direct_;
  std::set<std::size_t> checkpoints_;
  bool fills_middle_ = false;
  bool has_own_checkpoints_ = false;
};

void check_job(const engine::Job& job, const engine::Engine& engine) {
  const std::size_t size = job.prompt.tokens.size();
  const std::size_t context = engine.info().context_tokens;
  if (size == 0) throw support::Error("the prompt is empty", "give the model some text to continue");
  if (size + std::min<std::size_t>(job.max_tokens, 1) > context) fail_too_long(context, std::to_string(size));
  const std::size_t vocabulary = engine.tokenizer().size();
  for (const Tokens* tokens : {&job.prompt.tokens, &job.stop_tokens, &job.banned_tokens, &job.likely_output}) {
    for (const engine::TokenId token : *tokens) {
      if (static_cast<std::size_t>(token) < vocabulary) continue;
      throw support::Error(fmt::format("there is no token {}", token),
                           fmt::format("use ids from 0 to {}", vocabulary - 1));
    }
  }
}

std::vector<engine::Checkpoint> checked_checkpoints(const std::vector<std::size_t>& positions,
                                                    std::size_t prompt_size) {
  if (!std::ranges::is_sorted(positions) || (!positions.empty() && positions.back() > prompt_size)) {
    throw support::Error("the checkpoints do not ascend within the prompt",
                         fmt::format("give positions up to {}, in order", prompt_size));
  }
  std::vector<engine::Checkpoint> checkpoints;
  for (const std::size_t position : positions) {
    if (position > (checkpoints.empty() ? 0 : checkpoints.back().position)) checkpoints.push_back({position});
  }
  return checkpoints;
}

// The engine goes through these lists for every token.
void drop_repeats(Tokens& tokens) {
  std::ranges::sort(tokens);
  tokens.erase(std::ranges::unique(tokens).begin(), tokens.end());
}

engine::Sampling default_sampling(const engine::Engine& engine, bool thinks) {
  const Family& family = family_of(engine.info(), engine.tokenizer());
  // A file has room for one set of values, which for a model that can think is the set for thinking.
  if (!thinks && has_think_block(engine.info(), engine.tokenizer())) return family.sampling;
  return engine.info().sampling.over(thinks ? family.thinking.sampling : family.sampling);
}

engine::Sampling sampling_for(const RawRequest& request, const engine::Sampling& defaults) {
  engine::Sampling sampling = request.sampling.over(defaults);
  // Whoever asks for the likeliest text does not expect a penalty to change it.
  if (sampling.temperature == 0) sampling = request.sampling.over({.temperature = 0});
  sampling.seed = request.seed;
  return sampling;
}
}  // namespace

std::optional<FillInput> infill_in_other_markers(const engine::Tokenizer& tokenizer, std::string_view text) {
  using Markers = std::array<std::string_view, 3>;
  for (const auto& [prefix, suffix, middle] : {Markers{"<|fim_prefix|>", "<|fim_suffix|>", "<|fim_middle|>"},
                                               Markers{"<fim_prefix>", "<fim_suffix>", "<fim_middle>"}}) {
    const std::size_t cursor = text.find(suffix);
    if (!text.starts_with(prefix) || cursor == std::string_view::npos || !text.ends_with(middle) ||
        tokenizer.find_special(suffix))
      continue;
    return FillInput{std::string(text.substr(0, cursor).substr(prefix.size())),
                     std::string(text.substr(0, text.size() - middle.size()).substr(cursor + suffix.size()))};
  }
  return std::nullopt;
}

RawJob make_raw_job(const engine::Engine& engine, const RawRequest& request) {
  Speller speller(engine);
  std::visit(speller, request.input);
  const std::size_t context = engine.info().context_tokens;
  const std::size_t max_tokens = request.max_tokens.value_or(context);
  const bool is_suggestion = !std::holds_alternative<ChatInput>(request.input) &&
                             (speller.fills_middle() || max_tokens <= most_output_for_typing);

  const bool fills_middle = speller.fills_middle();
  RawJob raw = std::move(speller).conclude();
  engine::Job& job = raw.job;
  const std::size_t size = job.prompt.tokens.size();
  job.max_tokens = max_tokens;
  job.prompt.requester = engine::Requester::port;
  job.sampling = sampling_for(
      request, fills_middle ? engine::Sampling() : default_sampling(engine, raw.end_of_thinking.has_value()));
  if (request.checkpoints) job.prompt.checkpoints = checked_checkpoints(*request.checkpoints, size);
  job.healing += request.healing;
  if (request.ignores_end_tokens) job.stop_tokens.clear();
  append(job.stop_tokens, request.stop_tokens);
  append(job.banned_tokens, request.banned_tokens);
  drop_repeats(job.stop_tokens);
  drop_repeats(job.banned_tokens);
  job.likely_output =
      engine.tokenizer().encode(std::string_view(request.prediction).substr(0, context * ample_bytes_per_token));
  append(job.likely_output, request.likely_output);
  job.likely_output.resize(std::min(job.likely_output.size(), context));

  check_job(job, engine);
  job.max_tokens = std::min(max_tokens, context - size);
  const bool is_typing =
      is_suggestion && size - engine.warm_tokens_for_port(job.prompt.tokens) <= most_prefill_for_typing;
  job.priority = request.priority.value_or(is_typing ? engine::Priority::typing : engine::Priority::chat);
  return raw;
}
}  // namespace completion
