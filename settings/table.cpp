#include "settings/table.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/text/ascii.h"

namespace settings {
namespace {
using support::edit_distance;

constexpr std::size_t tebibyte_in_mib = 1 << 20;
constexpr std::size_t week_in_seconds = 7 * 24 * 60 * 60;
constexpr std::size_t most_layers = 999;  // What users of llama.cpp write for "all".
constexpr std::string_view patterns = "one-line patterns, as in .gitignore";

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
      {"context.exclude", ListSetting{&Settings::context_exclude, patterns}, std::nullopt, narrow,
       "Files that are never read, beside those that git ignores"},
      {"context.libraries", SwitchSetting{&Settings::context_libraries}, "true", narrow,
       "Whether prompts get signatures from the installed libraries that your code imports"},
      {"completion.max_tokens", NumberSetting{&Settings::completion_max_tokens, 1, 4096}, "128", set,
       "The longest suggestion"},
      {"completion.multiline", ChoiceSetting{&Settings::completion_multiline, {"auto", "always", "never"}}, "auto", set,
       "Whether a suggestion may go past the end of the line"},
      {"completion.order", ChoiceSetting{&Settings::completion_order, {"auto", "tail", "psm", "chat", "left_to_right"}},
       "auto", set,
       "The form of the prompt: the one that the model proves best at; typed text at the end, so that a key only "
       "appends; typed text in the prefix; a chat message; or no text after the cursor"},
      {"completion.disabled_languages", ListSetting{&Settings::completion_disabled_languages, "language ids"},
       std::nullopt, narrow, "Languages that get no suggestions, as the editor names them, such as `markdown`"},
      {"completion.disabled_paths", ListSetting{&Settings::completion_disabled_paths, patterns}, std::nullopt, narrow,
       "Files that get no suggestions, but may still be read"},
      {"completion.in_comments", SwitchSetting{&Settings::completion_in_comments}, "true", set,
       "Whether there are suggestions inside comments"},
      {"completion.min_confidence", ShareSetting{&Settings::completion_min_confidence}, std::nullopt, set,
       "While you type, a suggestion ends where the model is less sure of it than this. Higher is quieter, and 0 cuts "
       "nothing"},
      {"completion.menu", ChoiceSetting{&Settings::completion_menu, {"auto", "on", "off"}}, "auto", nothing,
       "Whether suggestions also appear in the completion menu. With `auto`, only in editors without ghost text"},
      {"next_edit.enabled", SwitchSetting{&Settings::next_edit_enabled}, "true", narrow,
       "Whether the next change is suggested after an edit"},
      {"next_edit.model", PathSetting{&Settings::next_edit_model}, std::nullopt, nothing,
       "Another model for next edits, such as one trained for them. Unset: the same as `model`"},
      {"chat.model", PathSetting{&Settings::chat_model}, std::nullopt, nothing,
       "Another model for refactors and questions, loaded at first use. Unset: the same as `model`, or beside a base "
       "model the best fetched chat model"},
      {"chat.url", UrlSetting{&Settings::chat_url}, std::nullopt, nothing,
       "A server for refactors and questions alone. Unset: the same engine as for suggestions"},
      {"chat.api_key", SecretSetting{&Settings::chat_api_key, "FORETYPE_CHAT_API_KEY"}, std::nullopt, nothing,
       "The key for `chat.url`. Also `FORETYPE_CHAT_API_KEY`"},
      {"chat.thinking", SwitchSetting{&Settings::chat_thinking}, "false", nothing,
       "Whether a model that can think does so before it answers a question"},
      {"chat.context_tokens", NumberSetting{&Settings::chat_context_tokens, 512, 1 << 20}, std::nullopt, nothing,
       "The size of a question's or a refactor's prompt. Unset: what the model and the machine's speed allow"},
      {"chat.max_tokens", NumberSetting{&Settings::chat_max_tokens, 1, 1 << 20}, std::nullopt, nothing,
       "The longest answer or rewrite. Unset: each job has a limit of its own"},
      {"refactor.check", CommandSetting{&Settings::refactor_check}, std::nullopt, nothing,
       "A command such as `make test`, which checks each refactor on a copy of the project"},
      {"refactor.check_seconds", NumberSetting{&Settings::refactor_check_seconds, 1, 86400}, "300", nothing,
       "How long each run of `refactor.check` may take"},
      {"engine.draft", ChoiceSetting{&Settings::engine_draft, {"auto", "off", "mtp", "copy"}}, "auto", nothing,
       "Where draft tokens come from. Drafting changes the speed, never the text"},
      {"engine.kv", ChoiceSetting{&Settings::engine_kv, {"f32", "f16", "q8_0", "q4_0"}}, "q8_0", nothing,
       "The precision of attention's keys and values"},
      {"engine.device", ChoiceSetting{&Settings::engine_device, {"auto", "cpu", "cuda", "cuda:N"}}, "auto", nothing,
       "Where the model runs. If a GPU cannot be used, it runs on the CPU and the status says why"},
      {"engine.vram_mib", NumberSetting{&Settings::engine_vram_mib, 1, tebibyte_in_mib}, std::nullopt, nothing,
       "All that may be taken on the GPU. Unset: what is free, less room for the desktop"},
      {"engine.gpu_layers", NumberSetting{&Settings::engine_gpu_layers, 0, most_layers}, std::nullopt, nothing,
       "How many layers, from the last, go on the GPU, as with llama.cpp's `-ngl`. Unset: as many as fit"},
      {"engine.cpu_moe", NumberSetting{&Settings::engine_cpu_moe, 0, most_layers}, std::nullopt, nothing,
       "How many layers, from the first, keep their experts on the CPU, as with llama.cpp's `-ncmoe`. Unset: spare "
       "VRAM caches the experts in use"},
      {"engine.mtp", PathSetting{&Settings::engine_mtp}, std::nullopt, nothing,
       "A GGUF file with the MTP layer, for a model without one. Unset: a matching `mtp-*.gguf` on this machine"},
      {"engine.cache_mib", NumberSetting{&Settings::engine_cache_mib, 1, tebibyte_in_mib}, std::nullopt, nothing,
       "Memory for the prefix cache. Unset: room for two whole prompts"},
      {"engine.disk_cache_mib", NumberSetting{&Settings::engine_disk_cache_mib, 0, tebibyte_in_mib}, "8192", nothing,
       "Disk space for warm state, in `$XDG_CACHE_HOME/foretype/state`. With 0 nothing is saved"},
      {"engine.url", UrlSetting{&Settings::engine_url}, std::nullopt, nothing,
       "A server that runs the model instead of this machine, and to which code is sent: Ollama, LM Studio, vLLM, "
       "SGLang, llama-server or foretype"},
      {"engine.api_key", SecretSetting{&Settings::engine_api_key, "FORETYPE_ENGINE_API_KEY"}, std::nullopt, nothing,
       "The key for `engine.url`. Also `FORETYPE_ENGINE_API_KEY`"},
      {"engine.timeout_seconds", NumberSetting{&Settings::engine_timeout_seconds, 1, 3600}, "30", nothing,
       "How long a server may be silent. Before its first token it gets as long again for each 1,000 new tokens"},
      {"server.idle_seconds", NumberSetting{&Settings::server_idle_seconds, 0, week_in_seconds}, "1800", nothing,
       "The model's memory is freed after this long without use, and the next request loads it again. With 0 it stays"},
      {"server.exit_seconds", NumberSetting{&Settings::server_exit_seconds, 0, week_in_seconds}, "300", nothing,
       "How long the shared server stays after its last client has left"},
      {"server.api_key", SecretSetting{&Settings::server_api_key, "FORETYPE_API_KEY"}, std::nullopt, nothing,
       "The key that clients of `foretype serve --http` must send. Also `FORETYPE_API_KEY`"},
      {"server.origins", ListSetting{&Settings::server_origins, "origins"}, std::nullopt, nothing,
       "Web pages that may call `foretype serve --http`, such as `http://localhost:3000`"},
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
  const auto nearest =
      std::ranges::min_element(settings_table(), {}, [&](const SettingRow& row) { return key_distance(key, row.key); });
  return fmt::format("unknown setting '{}' (from {}); did you mean '{}'?", key, origin, nearest->key);
}
}  // namespace settings
