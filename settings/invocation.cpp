#include "settings/invocation.h"

#include <utility>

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
  return {std::move(flags), std::filesystem::current_path(deleted), {}};
}

LoadedSettings Invocation::settings(SettingSources sources) const {
  sources.environment = environment;
  sources.flags = flags;
  LoadedSettings loaded = load_settings(sources);
  Settings& values = loaded.values;
  anchor(values.model, folder, values.engine_url.has_value());
  anchor(values.next_edit_model, folder, false);
  anchor(values.chat_model, folder, values.engine_url || values.chat_url);
  if (values.engine_mtp) values.engine_mtp = (folder / *values.engine_mtp).lexically_normal().string();
  return loaded;
}
}  // namespace settings
