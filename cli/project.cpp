#include "cli/project.h"

#include <spdlog/spdlog.h>

#include <stdexcept>

#include "completion/chat/chat.h"
#include "lsp/process/borrowed_engine.h"
#include "lsp/settings/options.h"
#include "lsp/settings/shortfalls.h"

namespace cli {
namespace {
engine::EngineOptions options_for(Purpose purpose, const lsp::Settings& settings) {
  return purpose == Purpose::chat ? lsp::chat_engine_options(settings) : lsp::engine_options(settings);
}
}  // namespace

std::filesystem::path repository_root(const CommonFlags& flags, const std::filesystem::path& folder) {
  if (flags.root) return *flags.root;
  for (std::filesystem::path above = folder; above.has_relative_path(); above = above.parent_path()) {
    std::error_code unreadable;
    if (std::filesystem::exists(above / ".git", unreadable)) return above;  // A file, in a worktree or a submodule.
  }
  return std::filesystem::current_path();
}

lsp::Settings settings_for(const CommonFlags& flags, const std::optional<std::filesystem::path>& root,
                           const std::optional<std::filesystem::path>& folder_of_file) {
  const lsp::LoadedSettings loaded =
      lsp::load_settings({.repository = root, .flags = flags.settings, .folder = folder_of_file});
  lsp::apply_log_level(loaded.values);
  for (const std::string& warning : loaded.warnings) spdlog::warn("{}", warning);
  if (!loaded.errors.empty()) throw std::runtime_error(loaded.errors.front());
  return loaded.values;
}

void warn_of_losses(const engine::ModelInfo& model, const lsp::Settings& settings, Purpose purpose) {
  if (model.gpu_unused) spdlog::warn("{}", *model.gpu_unused);
  const lsp::Use use = purpose == Purpose::chat ? lsp::Use::chat : lsp::Use::completion;
  for (const std::string& loss : lsp::shortfalls(model, settings, use)) spdlog::warn("{}", loss);
}

std::unique_ptr<engine::Engine> load_model(Purpose purpose, const CommonFlags& flags, const lsp::Settings& settings) {
  std::unique_ptr<engine::Engine> engine = flags.load_engine(options_for(purpose, settings), {});
  warn_of_losses(engine->info(), settings, purpose);
  return engine;
}

std::unique_ptr<engine::Engine> model_for(Purpose purpose, const CommonFlags& flags, const lsp::Settings& settings) {
  const bool for_chat = purpose == Purpose::chat;
  const bool is_remote = settings.engine_url || (for_chat && settings.chat_url);
  if (!is_remote) {
    lsp::Wish wish{lsp::Invocation::of_this_process(flags.settings), for_chat};
    if (settings.model || (for_chat && settings.chat_model)) wish.model = options_for(purpose, settings).model;
    if (std::unique_ptr<engine::Engine> borrowed = lsp::borrow_engine(wish)) {
      warn_of_losses(borrowed->info(), settings, purpose);
      return borrowed;
    }
  }
  return load_model(purpose, flags, settings);
}

std::unique_ptr<completion::Chat> start_chat(const CommonFlags& flags, const std::filesystem::path& root) {
  const lsp::Settings settings = settings_for(flags, root);
  std::shared_ptr<engine::Engine> engine = model_for(Purpose::chat, flags, settings);
  return std::make_unique<completion::Chat>(
      std::move(engine), completion::scanned_repository({root}, settings.context_exclude), lsp::chat_options(settings));
}
}  // namespace cli
