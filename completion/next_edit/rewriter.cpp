#include "completion/next_edit/rewriter.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "completion/next_edit/judge.h"
#include "completion/prompt/budget.h"
#include "completion/prompt/tail.h"
#include "engine/tokenizer/tokenizer.h"
#include "support/error.h"

namespace completion::next_edit {
namespace {
// That one request may have the engine compute, after the warm pack.
constexpr std::size_t most_prompt_tokens = 600;
constexpr std::size_t most_added_tokens = 64;
constexpr std::size_t most_replies = 256;
constexpr std::size_t most_hunks = 2;
constexpr std::size_t most_hunks_if_trained = 4;

engine::ModelInfo described(const Model& model) {
  engine::ModelInfo info = model.engine->info();
  info.name += ' ' + model.file_name;
  return info;
}

// Over a half, the new text is likelier than all others together, the old one among them. Where the old text is known
// to be broken, less will do. A trained model copies a longer window, and has learnt when to change nothing.
double least_probability(Family::Edits format, Site::Kind kind) {
  if (format != Family::Edits::diff) return 0.3;
  if (kind == Site::Kind::sibling) return 0.5;
  if (kind == Site::Kind::user) return 0.65;
  return kind == Site::Kind::caller ? 0.15 : 0.3;
}
}  // namespace

Rewriter::Rewriter(Situation& situation, Model model, Replies& replies, std::stop_token stop)
    : situation_(situation),
      model_(std::move(model)),
      replies_(replies),
      stop_(std::move(stop)),
      format_(family_of(described(model_), model_.engine->tokenizer()).edits),
      spelling_(model_.engine->tokenizer(), described(model_), "", Order::psm),
      sites_(find_sites(situation)),
      tokens_left_(most_prompt_tokens) {
  if (format_ != Family::Edits::diff)
    sites_.insert(sites_.begin() + (sites_.empty() || sites_.front().kind >= Site::Kind::sibling ? 0 : 1),
                  site_at_cursor(situation));
  if (replies_.size() > most_replies) replies_.clear();
}

void Rewriter::renew_budget() { tokens_left_ = most_prompt_tokens; }

engine::Job Rewriter::job_for(const EditPrompt& prompt) const {
  const engine::Tokenizer& tokenizer = model_.engine->tokenizer();
  engine::Job job{.priority = engine::Priority::chat,
                  .stop_tokens = spelling_.stop_tokens(),
                  .banned_tokens = spelling_.banned_tokens(),
                  .likely_output = tokenizer.encode(prompt.likely_output),
                  .cancelled = stop_};
  job.max_tokens = job.likely_output.size() + most_added_tokens;
  const std::size_t room = minus(model_.engine->info().context_tokens, most_prompt_tokens + job.max_tokens);
  // Zeta's prompt begins with the suffix, so no pack can come before it.
  if (format_ != Family::Edits::zeta2 && model_.warm_start.tokens.size() <= room) job.prompt = model_.warm_start;
  Tokens& tokens = job.prompt.tokens;
  if (tokens.empty()) tokens = spelling_.opening();
  // Its files do not ask for this token, and it changes nothing without it.
  if (const auto begin = tokenizer.find_special("<[begin▁of▁sentence]>"); begin && tokens.empty())
    tokens.push_back(*begin);

  if (format_ == Family::Edits::diff) {
    const std::string& text = prompt.segments.front().text;
    append(tokens, spelling_.other_file("changes.diff", std::string_view(text).substr(0, text.size() - 1)));
    Tail lead = heal(tokenizer, prompt.lead);
    append(tokens, lead.tokens);
    job.healing = std::move(lead.healing);
    return job;
  }
  // A marker that the vocabulary lacks is text, and is tokenized with its neighbours.
  std::string text;
  for (const Segment& segment : prompt.segments) {
    const auto marker = segment.is_marker ? tokenizer.find_special(segment.text) : std::nullopt;
    if (!marker) {
      text += segment.text;
      continue;
    }
    append(tokens, tokenizer.encode(std::exchange(text, {})));
    tokens.push_back(*marker);
  }
  append(tokens, tokenizer.encode(text));
  return job;
}

std::optional<std::optional<std::string>> Rewriter::ask(const Site& site, Question& question) {
  engine::Engine& engine = *model_.engine;
  engine::Job job;
  std::string output;
  for (std::size_t hunks = format_ == Family::Edits::diff ? most_hunks : most_hunks_if_trained;; --hunks) {
    const std::vector<const RecentEdit*> evidence =
        hunks > 0 ? evidence_for(situation_, site, hunks) : std::vector<const RecentEdit*>();
    if (evidence.empty()) return std::nullopt;
    question = question_for(format_, site, evidence, situation_.cursor);
    const EditPrompt prompt = prompt_for(format_, question);
    job = job_for(prompt);
    output = prompt.lead.substr(0, prompt.lead.size() - job.healing.size());
    const std::size_t cost = job.prompt.tokens.size() - engine.warm_tokens(job.prompt.tokens);
    // Other edits than the cause are worth only a part of the budget.
    if (cost <= (hunks > 1 && format_ == Family::Edits::diff ? tokens_left_ / 2 : tokens_left_)) break;
  }

  const double least = std::log(least_probability(format_, site.kind));
  double log_probability = 0;
  std::optional<std::string> reply;
  job.on_token = [&](engine::TokenId token, float own) {
    output += engine.tokenizer().bytes(token);
    reply = read_reply(format_, question, output, false);
    // The token that ends the reply may be any of several.
    return !reply && (log_probability += own) >= least;
  };
  const engine::Outcome outcome = engine::run(engine, std::move(job));
  if (outcome.finish == engine::Finish::failed) throw support::Error("no next edit could be written", outcome.error);
  if (outcome.finish == engine::Finish::stop_token) reply = read_reply(format_, question, output, true);

  tokens_left_ = minus(tokens_left_, outcome.stats.computed_tokens);
  engine::Stats& all = stats_ ? *stats_ : stats_.emplace();
  all.add_continuation(outcome.stats);
  all.prompt_tokens += outcome.stats.prompt_tokens;
  all.reused_tokens += outcome.stats.reused_tokens;
  all.computed_tokens += outcome.stats.computed_tokens;
  all.prefill_ms += outcome.stats.prefill_ms;
  all.decode_ms -= outcome.stats.prefill_ms;
  if (outcome.finish == engine::Finish::cancelled) return std::nullopt;
  return reply;
}

bool Rewriter::offer_next(const Take& take) {
  while (next_site_ < sites_.size() && !stop_.stop_requested()) {
    const Site& site = sites_[next_site_++];
    Question question = question_for(format_, site, {}, situation_.cursor);
    const std::size_t key =
        std::hash<std::string>()(fmt::format("{}\n{}\n{}{}{}{}", model_.engine->info().name, question.path,
                                             site.cause->after, site.note, question.above, question.lines));
    if (!replies_.contains(key)) {
      const auto reply = ask(site, question);
      if (!reply) continue;
      replies_[key] = *reply;
    }
    if (!replies_[key]) continue;
    Edit edit = trimmed_edit(question.lines, *replies_[key]);
    const std::size_t start = question.lines.data() - site.source->text->data();
    edit.begin += start;
    edit.end += start;
    if (is_fit(situation_, site, edit, format_ != Family::Edits::diff) &&
        take({site.source, edit, Origin::model, fmt::format("model {}", site.cause->id)}))
      return true;
  }
  return false;
}
}  // namespace completion::next_edit
