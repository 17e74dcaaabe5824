// Each hole goes through the real prompt builder and trimmer, and is judged by its text, which any engine can give.
#include "completion/suggest/order_trial.h"

#include <algorithm>
#include <array>
#include <memory>
#include <string>
#include <string_view>

#include "completion/prompt/builder.h"
#include "completion/prompt/family.h"
#include "completion/suggest/suggestion_writer.h"
#include "engine/tokenizer/tokenizer.h"

namespace completion {
namespace {
struct Sample {
  std::string_view name;
  std::string_view text;  // Each hole is marked «so», and ends its line.
};

// Some holes follow from the lines above, and some only from the lines below.
constexpr std::array samples{
    Sample{"boxes.py", R"(class Box:
    def __init__(self, width, height, depth, label):
        self.width = width
        self.height = height
        «self.depth = depth»
        self.label = label

    def volume(self):
        return «self.width * self.height * self.depth»


def largest(boxes):
    «best_so_far = None»
    for box in boxes:
        if best_so_far is None or box.volume() > best_so_far.volume():
            «best_so_far = box»
    return best_so_far
)"},
    Sample{"stats.js", R"(function mean(values) {
  let «runningTotal = 0;»
  for (const value of values) {
    runningTotal += value;
  }
  «return runningTotal / values.length;»
}

function describe(point) {
  const x = point.x.toFixed(1);
  const y = point.y.toFixed(1);
  «const z = point.z.toFixed(1);»
  return [x, y, z].join(", ");
}

module.exports = «{ mean, describe };»
)"},
    Sample{"season.go", R"(package season

import «"strings"»

func Number(name string) int {
	switch strings.ToLower(name) {
	case "spring":
		return 1
	case "summer":
		«return 2»
	case "autumn":
		return 3
	«case "winter":»
		return 4
	}
	«return 0»
}
)"},
    Sample{"swap.c", R"(void swap(int *left, int *right) {
    int kept = *left;
    *left = *right;
    «*right = kept;»
}

void reverse(int *items, int count) {
    int low = 0;
    «int high = count - 1;»
    while (low < high) {
        «swap(&items[low], &items[high]);»
        low++;
        «high--;»
    }
}
)"},
};

struct TrialHole {
  Spot spot;
  std::string line;
};

std::vector<TrialHole> cut_trial_holes() {
  constexpr std::string_view open = "«";
  constexpr std::string_view close = "»";
  std::vector<TrialHole> holes;
  for (const auto& [name, marked] : samples) {
    std::string text(marked);
    std::vector<std::pair<std::size_t, std::size_t>> ranges;
    for (std::size_t begin = text.find(open); begin != std::string::npos; begin = text.find(open, begin)) {
      const std::size_t end = text.erase(begin, open.size()).find(close, begin);
      text.erase(end, close.size());
      ranges.emplace_back(begin, end - begin);
    }
    for (const auto& [begin, size] : ranges) {
      const auto without = std::make_shared<const std::string>(std::string(text).erase(begin, size));
      holes.push_back({{{name, "", without}, std::string(name), begin}, text.substr(begin, size)});
    }
  }
  return holes;
}

Answer fill(engine::Engine& engine, const Builder& builder, const TrialHole& hole, const std::stop_token& stop) {
  const Chain chain = builder.small(hole.spot, {builder.lay_out({}), 0}, {});
  const Tail tail = chain.tail_at(hole.spot, engine.tokenizer()).value();
  // A suggestion that is much longer than the line cannot be the line.
  const Options one_line{.max_tokens = engine.tokenizer().encode(tail.healing + hole.line).size() + 4,
                         .multiline = Multiline::never};
  const auto writer = std::make_shared<SuggestionWriter>(engine, builder.format(), one_line, hole.spot,
                                                         chain.prompt(tail), tail.healing, Trigger::invoked);
  return first_choice(engine, writer, {.priority = engine::Priority::chat, .cancelled = stop});
}
}  // namespace

std::size_t trial_holes() { return cut_trial_holes().size(); }

std::vector<Order> supported_orders(const engine::Engine& engine) {
  std::vector<Order> orders;
  if (has_infill_markers(engine.info(), engine.tokenizer())) orders = {Order::tail, Order::psm};
  // It comes before `psm`, in which every key costs the suffix.
  orders.insert(orders.begin() + (orders.empty() ? 0 : 1), Order::left_to_right);
  if (is_instruct(engine.info(), engine.tokenizer())) orders.push_back(Order::chat);
  return orders;
}

std::optional<std::vector<OrderScore>> try_orders(engine::Engine& engine, const std::stop_token& stop) {
  constexpr std::size_t ample_tokens = 1024;
  constexpr std::size_t output_tokens = 64;
  const std::vector<TrialHole> holes = cut_trial_holes();
  std::vector<OrderScore> scores;
  for (const Order order : supported_orders(engine)) {
    const Builder builder(engine, {}, fit_prompt(ample_tokens, output_tokens, engine.info()), order);
    OrderScore& score = scores.emplace_back(OrderScore{order});
    for (const TrialHole& hole : holes) {
      const Answer answer = fill(engine, builder, hole, stop);
      if (answer.kind == Answer::Kind::cancelled) return std::nullopt;
      score.right += answer.suggestion.text == hole.line ? 1 : 0;
    }
  }
  return scores;
}

Order best_order(const std::vector<OrderScore>& scores) {
  const std::size_t most = std::ranges::max(scores, {}, &OrderScore::right).right;
  return std::ranges::find_if(scores, [&](const OrderScore& score) { return score.right + 1 >= most; })->order;
}
}  // namespace completion
