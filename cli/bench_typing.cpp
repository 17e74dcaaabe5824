#include "cli/bench_typing.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "cli/json_output.h"
#include "cli/project.h"
#include "completion/quality/typing_benchmark.h"
#include "settings/options.h"

namespace cli {
namespace {
using completion::quality::Body;
using completion::quality::Estimate;
using completion::quality::Habit;
using completion::quality::Look;
using completion::quality::Tally;
using completion::quality::TypingRun;
using completion::quality::TypingScores;

// One run over all the bodies.
struct TypingRow {
  std::string name;
  std::vector<std::vector<Look>> bodies;

  [[nodiscard]] std::vector<Tally> tallies() const { return {bodies.begin(), bodies.end()}; }

  [[nodiscard]] long wait_ms(double share) const {
    std::vector<double> seconds;
    for (const std::vector<Look>& looks : bodies) std::ranges::transform(looks, back_inserter(seconds), &Look::seconds);
    std::ranges::sort(seconds);
    return std::lround(1000 * seconds[static_cast<std::size_t>(share * static_cast<double>(seconds.size()))]);
  }
};

nlohmann::json json_of(const TypingRow& row, const std::vector<Body>& bodies) {
  const TypingScores scores(row.tallies());
  nlohmann::json report{{"median_ms", row.wait_ms(0.5)}, {"p95_ms", row.wait_ms(0.95)}};
  for (const auto& [name, estimate] : {std::pair{"keys_saved", scores.keys_saved},
                                       {"shown", scores.shown},
                                       {"wholly_right", scores.wholly_right},
                                       {"wrong_per_character", scores.wrong_per_character}}) {
    report[name] = estimate.value;
    report["intervals"][name] = {estimate.low, estimate.high};
  }
  std::size_t looks = 0;
  std::size_t characters = 0;
  for (std::size_t index = 0; index < bodies.size(); ++index) {
    nlohmann::json function{
        {"file", bodies[index].name}, {"offset", bodies[index].before.size()}, {"body", bodies[index].text}};
    for (const Look& look : row.bodies[index]) {
      function["looks"].push_back({{"offset", bodies[index].text.size() - look.wanted.size()},
                                   {"offered", look.offered},
                                   {"taken", look.taken},
                                   {"keys", look.keys},
                                   {"written", look.written},
                                   {"wrong", look.wrong},
                                   {"seconds", look.seconds}});
      ++looks;
      characters += look.written;
    }
    report["functions"].push_back(std::move(function));
  }
  report["looks"] = looks;
  report["characters"] = characters;
  return report;
}

std::string with_interval(const Estimate& estimate, double scale, int digits, std::string_view unit) {
  return fmt::format("{1:.{0}f}{4} ({2:.{0}f} to {3:.{0}f})", digits, scale * estimate.value, scale * estimate.low,
                     scale * estimate.high, unit);
}

void print_rows(const std::vector<TypingRow>& rows, std::size_t habits) {
  const std::size_t width =
      std::ranges::max(rows, {}, [](const TypingRow& row) { return row.name.size(); }).name.size();
  const auto print = [&](const auto&... cells) {
    fmt::print("{1:<{0}}  {2:<16}  {3:<16}  {4:<16}  {5:<22}  {6}\n", width, cells...);
  };
  fmt::print("{} functions typed again (95% intervals)\n", rows.front().bodies.size());
  print("", "keys saved", "shown", "wholly right", "wrong for each written", "wait: median, p95");
  for (const TypingRow& row : rows) {
    const TypingScores scores(row.tallies());
    print(row.name, with_interval(scores.keys_saved, 100, 0, "%"), with_interval(scores.shown, 100, 0, "%"),
          with_interval(scores.wholly_right, 100, 0, "%"), with_interval(scores.wrong_per_character, 1, 2, ""),
          fmt::format("{} ms, {} ms", row.wait_ms(0.5), row.wait_ms(0.95)));
  }
  for (const TypingRow& row : std::span(rows).subspan(habits)) {
    fmt::print("Points of keys saved over {}: {}\n", row.name,
               with_interval(more_keys_saved(rows.front().tallies(), row.tallies()), 100, 1, ""));
  }
}
}  // namespace

std::vector<Parameter> TypingBench::parameters() {
  const Take add_setting = [this](const std::string& word) {
    if (!word.starts_with("completion.") && !word.starts_with("context.")) {
      throw UsageError(fmt::format("--against cannot change '{}'", word), "give a completion.* or context.* setting");
    }
    other_settings_.push_back(word);
  };
  return {
      {"--functions", "N", "With --typing: functions to type again (default: 8)", take_count(functions_, 1)},
      {"--against", "KEY=VALUE", "With --typing: also type with this setting changed; may be repeated", add_setting},
      {"--by-line-only", "", "With --typing: leave out the runs by word and with paired brackets",
       take_switch(by_line_only_)}};
}

void TypingBench::run(const CommonFlags& flags, std::size_t seed, bool as_json) const {
  const std::filesystem::path root = repository_root(flags);
  const settings::Settings settings = settings_for(flags, root);
  const completion::Options options = settings::completion_options(settings);
  std::vector<TypingRow> rows{{"by_line"}, {"by_word"}, {"auto_paired"}};
  std::vector<TypingRun> runs{{options, Habit::by_line}, {options, Habit::by_word}, {options, Habit::auto_paired}};
  const std::size_t habits = by_line_only_ ? 1 : rows.size();
  rows.resize(habits);
  runs.resize(habits);
  for (const std::string& setting : other_settings_) {
    CommonFlags changed = flags;
    changed.settings.push_back(setting);
    rows.push_back({setting});
    runs.push_back({settings::completion_options(settings_for(changed, root))});
  }

  const std::vector<Body> bodies =
      completion::quality::choose_bodies({.folders = {root}, .exclude = options.exclude}, functions_, seed);
  if (bodies.empty()) {
    throw support::Error(
        fmt::format("{} has no function of 3 to 10 lines without comments, outside its tests", root.string()),
        "name a larger repository with --root");
  }
  const std::shared_ptr<engine::Engine> engine = load_model(Purpose::completion, flags, settings);
  ProgressMeter meter(ProgressMeter::Unit::holes);
  for (const Body& body : bodies) {
    meter.show("typing", rows.front().bodies.size(), bodies.size());
    auto row = rows.begin();
    for (std::vector<Look>& looks : type_body(engine, root, body, runs)) row++->bodies.push_back(std::move(looks));
  }
  meter.end_line();
  if (!as_json) return print_rows(rows, habits);

  nlohmann::json report = json_of(rows.front(), bodies);
  report["model"] = engine->info().name;
  for (std::size_t index = 1; index < rows.size(); ++index) {
    (index < habits ? report : report["against"])[rows[index].name] = json_of(rows[index], bodies);
  }
  print_json(report);
}
}  // namespace cli
