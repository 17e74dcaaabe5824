// The process's models: one for completion and, once needed, others for chat and next edits if the settings name them.
// A client whose own settings name a remote engine gets that instead.
#pragma once

#include <functional>
#include <list>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "completion/warm/projects.h"
#include "context_builder/repository.h"
#include "host/model_slot.h"
#include "host/remote_engines.h"
#include "host/shared_settings.h"
#include "settings/settings.h"

namespace host {
// The model for chat. Nothing if it is the server or the file of `completion`, under whatever name.
[[nodiscard]] std::optional<FoundModel> look_for_chat_model(const settings::Settings& settings,
                                                            const FoundModel& completion);

[[nodiscard]] inline support::Error paused_error() {
  return {"foretype is paused", "resume it in the editor, or run `foretype resume`", support::ErrorKind::paused};
}

struct HeldModel {
  std::string_view use;  // "completion", "chat", "next_edit" or "remote".
  ModelState state;
  bool is_needed = false;  // Otherwise it is not loading either.
};

// Belongs to the event loop's thread. The loop runs no task once the host is gone, but the loader finishes its own.
class ModelHost {
  static constexpr char foreground_tag = 0;

 public:
  using Subscription = std::list<std::function<void()>>::iterator;
  // Methods that take an `owner` answer for the request of that owner. This one is `foretype serve`, with its HTTP
  // port.
  static constexpr const void* foreground = &foreground_tag;
  // Has no request, and so sees the models on this machine.
  static constexpr const void* local = nullptr;

  ModelHost(const support::Post& loop, const support::Post& loader, const LoadEngine& load);
  ModelHost(ModelHost&&) = delete;
  ~ModelHost();

  // Looks for the models that the outcome of all requests names, and loads them if the engine's options call for that.
  // When the last request is withdrawn, the models stay.
  void request_settings(SettingsRequest request);
  void withdraw(const void* owner);
  [[nodiscard]] bool has_requests() const { return !shared_settings_.is_empty(); }
  // For the models on this machine, as last configured. Empty before that.
  [[nodiscard]] const std::optional<settings::Settings>& settings() const { return settings_; }
  // The user may have fixed the cause since. There must be a request.
  void retry_if_failed(const void* owner);
  // Call it before a job. The listeners may hear at once that a model has left.
  void reload_replaced_models();
  // From now on a separate model for chat is kept loaded too.
  void need_chat(const void* owner);
  // Likewise for next edits.
  void need_next_edits();

  // Loads a model that is idle, and keeps it from going idle while the result is held. Any thread may drop that.
  [[nodiscard]] std::shared_ptr<void> use();
  // Frees the models if `server.idle_seconds` have passed since their last use. Call it now and then.
  void free_if_idle();
  // Frees the models whoever is using them, until `resume`.
  void pause();
  void resume();
  [[nodiscard]] bool is_paused() const { return rest_ == Rest::paused; }

  [[nodiscard]] const ModelState& state(const void* owner) const;
  // The same as `state`, unless `chat.model` or `chat.url` names another, or a base model has a chat model beside it.
  [[nodiscard]] const ModelState& chat_state(const void* owner) const;
  // The same as `state`, unless `next_edit.model` names another.
  [[nodiscard]] const ModelState& next_edit_state(const void* owner) const;
  // What a shortage of memory takes from these settings, with the models that are loaded.
  [[nodiscard]] std::vector<std::string> shortfalls(const settings::Settings& settings) const;
  // The URL that the owner's code is sent to, or both.
  [[nodiscard]] std::optional<std::string> remote(const void* owner) const;
  // Every model that is in memory, or would be once it is used.
  [[nodiscard]] std::vector<HeldModel> models() const;
  // How many results of `use` are held.
  [[nodiscard]] std::size_t users() const;
  // Whether a request has yet to find out if the states must change.
  [[nodiscard]] bool is_looking() const { return looks_under_way_ > 0; }

  // The listener hears of each change of the states and of `is_looking`. It must let go of an engine that has left.
  [[nodiscard]] Subscription subscribe(std::function<void()> listener);
  void unsubscribe(Subscription subscription) { listeners_.erase(subscription); }

  // Destroys the engine's users on the loader's thread, since that waits for the model.
  void discard(std::shared_ptr<void> user);
  // Runs `task` on the loader's thread, after all that has been discarded or freed so far has gone.
  void on_loader(std::function<void()> task) { loader_(std::move(task)); }

  [[nodiscard]] const std::shared_ptr<context_builder::SharedIndexes>& indexes() const { return indexes_; }
  [[nodiscard]] const std::shared_ptr<completion::Projects>& projects() const { return projects_; }

 private:
  enum class Rest { none, idle, paused };
  struct Usage;

  void follow_shared_settings();
  void configure(const settings::Settings& settings);
  void set_rest(Rest rest);
  void fill_slots();
  void fill_remote_slots();
  [[nodiscard]] ModelState resting_state() const;
  void on_found(const std::optional<FoundModel>& completion, const std::optional<FoundModel>& chat,
                const std::optional<FoundModel>& next_edits);
  void tell_listeners();

  support::Post loop_;
  support::Post loader_;
  ModelSlot completion_;
  ModelSlot chat_;
  ModelSlot next_edits_;
  RemoteEngines remotes_;
  std::optional<FoundModel> completion_model_;
  std::optional<FoundModel> own_chat_model_;
  std::optional<FoundModel> own_next_edit_model_;
  Rest rest_ = Rest::none;
  SharedSettings shared_settings_;
  std::optional<settings::Settings> settings_;
  std::shared_ptr<completion::Projects> projects_ = std::make_shared<completion::Projects>();
  std::shared_ptr<context_builder::SharedIndexes> indexes_ = std::make_shared<context_builder::SharedIndexes>();
  std::shared_ptr<Usage> usage_;
  bool chat_needed_ = false;
  bool next_edits_needed_ = false;
  std::size_t looks_under_way_ = 0;
  std::list<std::function<void()>> listeners_;
};
}  // namespace host
