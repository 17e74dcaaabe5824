// Drives the completer as an editor would, and sums up what the typist saw.
#include "completion/quality/typing_benchmark.h"

#include <future>
#include <thread>
#include <utility>

#include "completion/suggest/completer.h"
#include "completion/warm/pack_store.h"
#include "completion/warm/project.h"
#include "support/error.h"

namespace completion::quality {
namespace {
void wait_until_warm(const Completer& completer) {
  constexpr std::chrono::milliseconds poll_interval{5};
  Status status;
  while ((status = completer.status()).state == Status::State::warming) std::this_thread::sleep_for(poll_interval);
  if (status.state == Status::State::error) throw support::Error("the context could not be warmed", status.message);
}

std::vector<Look> type_through(Completer& completer, const Body& body, const TypingRun& run) {
  const Suggest suggest = [&](std::string text, std::size_t cursor) {
    completer.workspace().change(body.file, std::make_shared<const std::string>(std::move(text)));
    const auto reply = std::make_shared<std::promise<Answer>>();
    std::future<Answer> future = reply->get_future();
    completer.suggest({{body.file, cursor}}, {}, [reply](Answer answer) { reply->set_value(std::move(answer)); });
    const Answer answer = future.get();
    if (answer.kind == Answer::Kind::failed) throw support::Error("a suggestion failed", answer.error);
    return answer.suggestion;
  };
  // The typist thinks before the first key. The context follows the latest request, so there must have been one.
  completer.workspace().open({body.file, "", std::make_shared<const std::string>(body.before + body.after)});
  wait_until_warm(completer);
  if (run.pauses) {
    suggest(body.before + body.after, body.before.size());
    wait_until_warm(completer);
  }
  return retype(body, run.habit, suggest);
}

Estimate ratio_of(std::span<const Tally> bodies, double Tally::* part, double Tally::* whole) {
  std::vector<Ratio> ratios;
  ratios.reserve(bodies.size());
  for (const Tally& body : bodies) ratios.push_back({body.*part, body.*whole});
  return pooled_ratio(ratios);
}
}  // namespace

std::vector<std::vector<Look>> type_body(const std::shared_ptr<engine::Engine>& engine,
                                         const std::filesystem::path& root, const Body& body,
                                         std::span<const TypingRun> runs) {
  const auto projects = std::make_shared<Projects>();
  const auto indexes = std::make_shared<context_builder::SharedIndexes>();
  std::vector<std::shared_ptr<const void>> shared_by_runs;
  std::vector<std::vector<Look>> looks;
  for (const TypingRun& run : runs) {
    Options options = run.options;
    options.order = choose_order(*engine, options).value().order;
    options.context_tokens = choose_budget(*engine, options);
    options.state_folder.reset();
    shared_by_runs.push_back(projects->join(*engine, {root}, options));
    const context_builder::WorkspaceOptions folders = options.workspace({root});
    const std::shared_ptr<context_builder::Repository> index = indexes->open(folders);
    index->pretend_saved(body.file, body.before + body.after);
    shared_by_runs.push_back(index);
    Completer completer(engine, std::make_shared<context_builder::Workspace>(folders, indexes), options, {}, projects);
    looks.push_back(type_through(completer, body, run));
  }
  return looks;
}

Tally::Tally(std::span<const Look> looks) : looks(static_cast<double>(looks.size())) {
  for (const Look& look : looks) {
    shown += look.offered.empty() ? 0 : 1;
    wholly_right += !look.offered.empty() && look.taken == look.offered ? 1 : 0;
    keys += static_cast<double>(look.keys);
    written += static_cast<double>(look.written);
    wrong += static_cast<double>(look.wrong);
  }
}

TypingScores::TypingScores(std::span<const Tally> bodies)
    : shown(ratio_of(bodies, &Tally::shown, &Tally::looks)),
      wholly_right(ratio_of(bodies, &Tally::wholly_right, &Tally::shown)),
      wrong_per_character(ratio_of(bodies, &Tally::wrong, &Tally::written)) {
  const Estimate pressed = ratio_of(bodies, &Tally::keys, &Tally::written);
  keys_saved = {1 - pressed.value, 1 - pressed.high, 1 - pressed.low};
}

Estimate more_keys_saved(std::span<const Tally> first, std::span<const Tally> second) {
  std::vector<Ratio> gains;
  gains.reserve(first.size());
  for (std::size_t index = 0; index < first.size(); ++index) {
    const Tally& a = first[index];
    gains.push_back({second[index].keys / second[index].written * a.written - a.keys, a.written});
  }
  return pooled_ratio(gains);
}
}  // namespace completion::quality
