#include "settings/invocation.h"

#include <utility>

#include "models/model_directories.h"
#include "settings/table.h"
#include "support/environment.h"

namespace settings {
namespace {
// Other values name a model of the catalogue, of the hub or of a remote server.
void anchor(std::optional<std::string>& model, const std::filesystem::path& folder, bool is_remote) {
  if (!model || model->starts_with("hf:")) return;
  const std::filesystem::path file = (folder / *model).lexically_normal();
  std::error_code ignored;
  const bool is_path = model->ends_with(".gguf") || model->find('/') != std::string::npos;
  if (is_remote ? is_path && std::filesystem::is_regular_file(file, ignored) : is_path) model = file.string();
}
}  // namespace

Invocation Invocation::of_this_process(std::vector<std::string> flags) {
  std::error_code deleted;
  Invocation invocation{.flags = std::move(flags), .folder = std::filesystem::current_path(deleted)};
  std::vector<const char*> names{"HOME", "XDG_CONFIG_HOME", "XDG_CACHE_HOME"};
  names.insert(names.end(), models::directory_variables.begin(), models::directory_variables.end());
  for (const SettingRow& row : settings_table()) {
    if (const auto* secret = std::get_if<SecretSetting>(&row.type)) names.push_back(secret->variable);
  }
  for (const char* name : names) invocation.variables[name] = support::environment_variable(name).value_or("");
  return invocation;
}

LoadedSettings Invocation::settings(SettingSources sources) const {
  const support::BorrowedEnvironment environment(variables);
  sources.flags = flags;
  LoadedSettings loaded = load_settings(sources);
  Settings& values = loaded.values;
  anchor(values.model, folder, values.engine_url.has_value());
  anchor(values.chat_model, folder, values.engine_url || values.chat_url);
  if (values.engine_mtp) values.engine_mtp = (folder / *values.engine_mtp).lexically_normal().string();
  return loaded;
}
}  // namespace settings
