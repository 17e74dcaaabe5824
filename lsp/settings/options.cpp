// Turns loaded settings into what the other folders take, alike for the server and the commands.
#include "lsp/settings/options.h"

#include <spdlog/spdlog.h>

#include <map>

#include "completion/options.h"
#include "engine/hub/resolve.h"
#include "support/error.h"
#include "support/hardware.h"
#include "support/paths.h"

namespace lsp {
namespace {
constexpr std::size_t mebibyte = 1 << 20;

template <class Value>
Value chosen(const std::optional<std::string>& choice, const std::map<std::string, Value>& meanings) {
  return meanings.at(choice.value());
}

std::optional<std::filesystem::path> folder_for_state(const Settings& settings, std::string_view name) {
  if (settings.engine_disk_cache_mib == 0) return std::nullopt;
  return support::cache_folder() / name;
}
}  // namespace

engine::EngineOptions engine_options(const Settings& settings) {
  using engine::Draft;
  using engine::KvType;
  if (settings.engine_device.value().starts_with("cuda")) {
    throw support::Error("engine.device is '" + *settings.engine_device + "', but this build has no CUDA back end",
                         "set engine.device to auto or cpu");
  }

  engine::EngineOptions options;
  options.model = engine::hub::resolve_model(settings.model);
  options.mtp_sidecar = settings.engine_mtp;
  options.threads = settings.threads ? *settings.threads : support::performance_cores();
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

completion::Options completion_options(const Settings& settings) {
  using completion::Multiline;
  using completion::Order;
  return {
      .context_tokens = settings.context_tokens,
      .exclude = settings.context_exclude,
      .max_tokens = settings.completion_max_tokens.value(),
      .multiline = chosen<Multiline>(
          settings.completion_multiline,
          {{"auto", Multiline::automatic}, {"always", Multiline::always}, {"never", Multiline::never}}),
      .order = chosen<Order>(settings.completion_order, {{"tail", Order::tail}, {"psm", Order::psm}}),
      .state_folder = folder_for_state(settings, "prompts"),
  };
}

void apply_log_level(const Settings& settings) {
  spdlog::set_level(spdlog::level::from_str(settings.log_level.value()));
}
}  // namespace lsp
