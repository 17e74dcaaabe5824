// The table of settings: every key with its type, default and meaning.
#include "lsp/settings/table.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace lsp {
namespace {
constexpr std::size_t tebibyte_in_mib = 1 << 20;

// Names that are reserved, so that they are not mistaken for slips of the keys in the table.
constexpr std::array<std::string_view, 6> unused_keys{"chat.model",      "chat.url",          "engine.url",
                                                      "engine.vram_mib", "engine.gpu_layers", "engine.cpu_moe"};

// Levenshtein's distance, one row at a time.
std::size_t edit_distance(std::string_view from, std::string_view to) {
  std::vector<std::size_t> row(to.size() + 1);
  std::iota(row.begin(), row.end(), 0);
  for (const char letter : from) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j < row.size(); ++j) {
      const std::size_t replaced = diagonal + (letter == to[j - 1] ? 0 : 1);
      diagonal = std::exchange(row[j], std::min({replaced, row[j] + 1, row[j - 1] + 1}));
    }
  }
  return row.back();
}

std::string_view last_part(std::string_view key) { return key.substr(key.rfind('.') + 1); }

// A key with the wrong group, or with none, is one step from the right one.
std::size_t key_distance(std::string_view written, std::string_view key) {
  return std::min(edit_distance(written, key), 1 + 2 * edit_distance(last_part(written), last_part(key)));
}
}  // namespace

std::span<const SettingRow> settings_table() {
  using enum RepositoryMay;
  static const std::vector<SettingRow> table{
      {"model", PathSetting{&Settings::model}, std::nullopt, nothing,
       "A GGUF file, a catalogue name or `hf:owner/repo[:quant]`. Unset: the best fetched model for this hardware"},
      {"threads", NumberSetting{&Settings::threads, 1, 1024}, std::nullopt, nothing,
       "CPU threads. Unset: one for each performance core"},
      {"context.tokens", NumberSetting{&Settings::context_tokens, 128, 1 << 20}, std::nullopt, narrow,
       "The size of the whole prompt. Unset: what the model, the memory and the machine's speed allow"},
      {"context.exclude", PatternsSetting{&Settings::context_exclude}, std::nullopt, narrow,
       "Files that are never read, beside those that git ignores"},
      {"completion.max_tokens", NumberSetting{&Settings::completion_max_tokens, 1, 4096}, "128", set,
       "The longest suggestion"},
      {"completion.multiline", ChoiceSetting{&Settings::completion_multiline, {"auto", "always", "never"}}, "auto", set,
       "Whether a suggestion may go past the end of the line"},
      {"completion.order", ChoiceSetting{&Settings::completion_order, {"tail", "psm"}}, "tail", set,
       "Where typed text goes in a fill-in-the-middle prompt: at the end, so that a key only appends, or in the "
       "prefix"},
      {"engine.draft", ChoiceSetting{&Settings::engine_draft, {"auto", "off", "mtp", "copy"}}, "auto", nothing,
       "Where draft tokens come from. Drafting changes the speed, never the text"},
      {"engine.kv", ChoiceSetting{&Settings::engine_kv, {"f32", "f16", "q8_0", "q4_0"}}, "q8_0", nothing,
       "The precision of attention's keys and values"},
      {"engine.device", ChoiceSetting{&Settings::engine_device, {"auto", "cpu", "cuda", "cuda:N"}}, "auto", nothing,
       "Where the model runs. This build has no CUDA back end"},
      {"engine.mtp", PathSetting{&Settings::engine_mtp}, std::nullopt, nothing,
       "A GGUF file with the MTP layer, for a model without one. Unset: a matching `mtp-*.gguf` beside the model"},
      {"engine.cache_mib", NumberSetting{&Settings::engine_cache_mib, 1, tebibyte_in_mib}, std::nullopt, nothing,
       "Memory for the prefix cache. Unset: room for two whole prompts"},
      {"engine.disk_cache_mib", NumberSetting{&Settings::engine_disk_cache_mib, 0, tebibyte_in_mib}, "8192", nothing,
       "Disk space for warm state, in `$XDG_CACHE_HOME/foretype/state`. With 0 nothing is saved"},
      {"log.level", ChoiceSetting{&Settings::log_level, {"debug", "info", "warning", "error", "off"}}, "info", nothing,
       "How much is written to standard error"},
  };
  return table;
}

const SettingRow* find_setting(std::string_view key) {
  const auto row = std::ranges::find(settings_table(), key, &SettingRow::key);
  return row == settings_table().end() ? nullptr : &*row;
}

std::string explain_unknown_key(std::string_view key, std::string_view origin) {
  if (std::ranges::count(unused_keys, key) != 0) {
    return fmt::format("this version does not use the setting '{}' (from {}); remove it", key, origin);
  }
  const auto nearest =
      std::ranges::min_element(settings_table(), {}, [&](const SettingRow& row) { return key_distance(key, row.key); });
  return fmt::format("unknown setting '{}' (from {}); did you mean '{}'?", key, origin, nearest->key);
}
}  // namespace lsp
