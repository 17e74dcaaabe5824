#include "engine/remote/speed.h"

#include <algorithm>
#include <future>
#include <random>

#include "engine/tokenizer/tokenizer.h"

namespace engine::remote {
namespace {
constexpr double slow_prefill_seconds = 0.05;
constexpr double gpu_prefill_seconds = 2e-4;
// Every key sends the whole prompt, and the server parses it. This lets a prompt grow to 32k tokens.
constexpr double wire_seconds = 3e-7;
// About where attention comes to cost as much as the rest of a model.
constexpr double tokens_of_equal_cost = 8192;

// Nothing if it takes over a second.
std::optional<double> seconds_per_token(Engine& engine, std::size_t digits) {
  std::random_device random;
  std::string text(std::min(digits, engine.info().context_tokens / 2), ' ');
  for (char& digit : text) digit = static_cast<char>('0' + random() % 10);

  std::stop_source stop;
  const auto done = std::make_shared<std::promise<Outcome>>();
  std::future<Outcome> future = done->get_future();
  engine.submit({.prompt = {engine.tokenizer().encode(text)},
                 .priority = Priority::chat,
                 .cancelled = stop.get_token(),
                 .on_done = [done](const Outcome& outcome) { done->set_value(outcome); }});
  if (future.wait_for(std::chrono::seconds(1)) == std::future_status::timeout) stop.request_stop();
  const Outcome outcome = future.get();
  if (outcome.finish == Finish::failed) throw support::Error("the server could not be timed", outcome.error);
  if (outcome.finish == Finish::cancelled) return std::nullopt;
  return outcome.stats.prefill_ms / 1000 / static_cast<double>(outcome.stats.prompt_tokens);
}

double timed_prefill_seconds(Engine& engine, Kind kind) {
  constexpr std::size_t few = 64;
  constexpr std::size_t many = 1024;  // Enough to hide the round trip.
  const std::optional<double> rough = seconds_per_token(engine, few);
  if (!rough) return slow_prefill_seconds;
  // Ollama finishes a prompt that was dropped, and the user's first request would wait for that.
  if (kind == Kind::ollama && *rough * many > 2) return *rough;
  return seconds_per_token(engine, many).value_or(*rough);
}
}  // namespace

// A server on a GPU is not timed, since that would only measure how busy it is.
Speed speed_of(Engine& engine, Kind kind) {
  const double prefill = may_be_slow(kind) ? timed_prefill_seconds(engine, kind) : gpu_prefill_seconds;
  return {.prefill_seconds = prefill,
          .decode_seconds = prefill,
          .attention_seconds = std::max(wire_seconds, prefill / tokens_of_equal_cost)};
}
}  // namespace engine::remote
