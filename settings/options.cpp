#include "settings/options.h"

#include <spdlog/spdlog.h>

#include <algorithm>
#include <map>

#include "completion/chat/options.h"
#include "completion/check/check.h"
#include "completion/options.h"
#include "engine/remote/address.h"
#include "models/chat_model.h"
#include "models/resolve.h"
#include "models/sidecar.h"
#include "support/error.h"
#include "support/os/hardware.h"
#include "support/os/paths.h"

namespace settings {
namespace {
constexpr std::size_t mebibyte = 1 << 20;

template <class Value>
Value chosen(const std::optional<std::string>& choice, const std::map<std::string, Value>& meanings) {
  return meanings.at(choice.value());
}

std::optional<std::filesystem::path> folder_for_state(const Settings& settings, std::string_view name) {
  if (settings.engine_disk_cache_mib == 0) return std::nullopt;
  return support::cache_folder(settings.environment) / name;
}

engine::DeviceOptions device_options(const Settings& settings) {
  using enum engine::DeviceOptions::Kind;
  const std::string& device = settings.engine_device.value();
  engine::DeviceOptions options{.kind = device == "auto"  ? automatic
                                        : device == "cpu" ? cpu
                                                          : cuda,
                                .gpu_layers = settings.engine_gpu_layers,
                                .cpu_moe = settings.engine_cpu_moe};
  if (const std::size_t colon = device.find(':'); colon != device.npos)
    options.gpu = std::stoul(device.substr(colon + 1));
  if (settings.engine_vram_mib) options.vram_bytes = *settings.engine_vram_mib * mebibyte;
  if (settings.context_tokens) {
    options.context_tokens = std::max(*settings.context_tokens, settings.chat_context_tokens.value_or(0));
  }
  return options;
}

engine::EngineOptions remote_options(const Settings& settings) {
  return {.model = engine::remote::without_credentials(*settings.engine_url),
          .remote = engine::RemoteOptions{.url = *settings.engine_url,
                                          .api_key = settings.engine_api_key,
                                          .model = settings.model,
                                          .timeout_seconds = settings.engine_timeout_seconds.value()}};
}
}  // namespace

engine::EngineOptions engine_options(const Settings& settings) {
  if (settings.engine_url) return remote_options(settings);
  using engine::Draft;
  using engine::KvType;
  engine::EngineOptions options;
  options.model = models::resolve_model(settings.model, settings.environment);
  options.mtp_sidecar = settings.engine_mtp;
  if (!options.mtp_sidecar) options.mtp_sidecar = models::sidecar_to_load(options.model, settings.environment);
  options.threads = settings.threads ? *settings.threads : support::performance_cores();
  options.device = device_options(settings);
  options.kv = chosen<KvType>(
      settings.engine_kv, {{"f32", KvType::f32}, {"f16", KvType::f16}, {"q8_0", KvType::q8_0}, {"q4_0", KvType::q4_0}});
  options.draft =
      chosen<Draft>(settings.engine_draft,
                    {{"auto", Draft::automatic}, {"off", Draft::off}, {"mtp", Draft::mtp}, {"copy", Draft::copy}});
  if (settings.engine_cache_mib) options.cache_bytes = *settings.engine_cache_mib * mebibyte;
  options.state_folder = folder_for_state(settings, "state");
  options.state_folder_bytes = settings.engine_disk_cache_mib.value() * mebibyte;
  return options;
}

bool has_own_chat_engine(const Settings& settings) { return settings.chat_model || settings.chat_url; }

std::optional<std::filesystem::path> automatic_chat_model(const Settings& settings) try {
  if (has_own_chat_engine(settings) || settings.engine_url) return std::nullopt;
  const std::optional<models::StoredModel> chat =
      models::stored_chat_model(models::resolve_model(settings.model, settings.environment), settings.environment);
  return chat ? std::optional(chat->path) : std::nullopt;
} catch (const support::Error&) {
  return std::nullopt;  // `engine_options` says what is wrong with the model.
}

engine::EngineOptions chat_engine_options(const Settings& settings) {
  Settings own = settings;
  if (!has_own_chat_engine(settings)) {
    own.model = automatic_chat_model(settings);
    if (!own.model) return engine_options(settings);
  }
  // A key never goes to another server than its own, nor does a model's name.
  const bool is_elsewhere = settings.chat_url && settings.chat_url != settings.engine_url;
  if (settings.chat_model || is_elsewhere) own.model = settings.chat_model;
  if (settings.chat_url) {
    own.engine_url = settings.chat_url;
    if (settings.chat_api_key || is_elsewhere) own.engine_api_key = settings.chat_api_key;
  }
  own.engine_mtp.reset();
  own.context_tokens = settings.chat_context_tokens;
  return engine_options(own);
}

engine::EngineOptions next_edit_engine_options(const Settings& settings) {
  constexpr std::size_t context_tokens = 2048;
  Settings own = settings;
  own.model = settings.next_edit_model;
  own.engine_url = own.engine_mtp = std::nullopt;
  own.context_tokens = own.chat_context_tokens = context_tokens;
  return engine_options(own);
}

context_builder::WorkspaceOptions workspace_options(const Settings& settings,
                                                    std::vector<std::filesystem::path> folders) {
  context_builder::WorkspaceOptions workspace{std::move(folders), settings.context_exclude};
  if (!settings.context_libraries.value()) return workspace;
  workspace.libraries.emplace();
  for (const char* name :
       {"HOME", "PATH", "VIRTUAL_ENV", "CONDA_PREFIX", "GOROOT", "GOPATH", "GOMODCACHE", "CARGO_HOME", "RUSTUP_HOME"}) {
    if (const std::optional<std::string> value = settings.environment.get(name))
      workspace.libraries->emplace(name, *value);
  }
  return workspace;
}

completion::Options completion_options(const Settings& settings) {
  using completion::Multiline;
  return {
      .context_tokens = settings.context_tokens,
      .exclude = settings.context_exclude,
      .libraries = workspace_options(settings, {}).libraries,
      .max_tokens = settings.completion_max_tokens.value(),
      .multiline = chosen<Multiline>(
          settings.completion_multiline,
          {{"auto", Multiline::automatic}, {"always", Multiline::always}, {"never", Multiline::never}}),
      .order = completion::order_named(settings.completion_order.value()),
      .disabled_languages = settings.completion_disabled_languages,
      .disabled_paths = settings.completion_disabled_paths,
      .in_comments = settings.completion_in_comments.value(),
      .next_edits = settings.next_edit_enabled.value(),
      .min_confidence = settings.completion_min_confidence.value_or(completion::default_min_confidence),
      .state_folder = folder_for_state(settings, "prompts"),
  };
}

completion::CheckOptions check_options(const Settings& settings) {
  return {settings.refactor_check, std::chrono::seconds(settings.refactor_check_seconds.value()), settings.environment};
}

completion::ChatOptions chat_options(const Settings& settings) {
  return {.thinking = settings.chat_thinking.value(),
          .context_tokens = settings.chat_context_tokens,
          .max_tokens = settings.chat_max_tokens,
          .state_folder = folder_for_state(settings, "prompts")};
}

void apply_log_level(const Settings& settings) {
  spdlog::set_level(spdlog::level::from_str(settings.log_level.value()));
}
}  // namespace settings
