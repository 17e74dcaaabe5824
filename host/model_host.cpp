#include "host/model_host.h"

#include <spdlog/spdlog.h>

#include <atomic>
#include <chrono>
#include <utility>

#include "settings/options.h"
#include "settings/shortfalls.h"
#include "support/os/system.h"

namespace host {
namespace {
std::optional<FoundModel> unless_same(FoundModel other, const FoundModel& completion) {
  std::error_code ignored;
  const bool is_same =
      other.options && completion.options &&
      (other.options->remote ? other.options == completion.options
                             : std::filesystem::equivalent(other.options->model, completion.options->model, ignored));
  return is_same ? std::nullopt : std::optional(std::move(other));
}

std::optional<FoundModel> look_for_next_edit_model(const settings::Settings& settings, const FoundModel& completion) {
  if (!settings.next_edit_model) return std::nullopt;
  return unless_same(FoundModel::look([&] { return settings::next_edit_engine_options(settings); }), completion);
}
}  // namespace

std::optional<FoundModel> look_for_chat_model(const settings::Settings& settings, const FoundModel& completion) {
  if (!settings::has_own_chat_engine(settings) && !settings::automatic_chat_model(settings)) return std::nullopt;
  return unless_same(FoundModel::look([&] { return settings::chat_engine_options(settings); }), completion);
}

struct ModelHost::Usage {
  using Clock = std::chrono::steady_clock;

  std::atomic<std::size_t> users = 0;
  std::atomic<Clock::time_point> latest = Clock::now();
};

ModelHost::ModelHost(const support::Post& loop, const support::Post& loader, const LoadEngine& load)
    : loop_(loop),
      loader_(loader),
      completion_(loop, loader, load, [this] { tell_listeners(); }),
      chat_(loop, loader, load, [this] { tell_listeners(); }),
      next_edits_(loop, loader, load, [this] { tell_listeners(); }),
      remotes_(loop, loader, load, [this] { tell_listeners(); }),
      usage_(std::make_shared<Usage>()) {}

ModelHost::~ModelHost() {
  remotes_.disconnect({});
  next_edits_.clear();
  chat_.clear();
  completion_.clear();
}

void ModelHost::configure(const settings::Settings& settings) {
  settings_ = settings;
  ++looks_under_way_;
  loader_([this, loop = loop_, settings, is_needed = !remotes_.serve_every_client()] {
    if (!is_needed)
      return loop([this, own = look_for_next_edit_model(settings, {})] { on_found(std::nullopt, std::nullopt, own); });
    const FoundModel completion = FoundModel::look([&] { return settings::engine_options(settings); });
    loop([this, completion, chat = look_for_chat_model(settings, completion),
          next_edits = look_for_next_edit_model(settings, completion)] { on_found(completion, chat, next_edits); });
  });
}

// Where there is no model to lose, a newcomer's may be the fix.
void ModelHost::request_settings(SettingsRequest request) {
  const bool is_rerouted = remotes_.route(request.owner, request.settings);
  request.is_final = request.is_final && !request.settings.engine_url;
  request.settings = local_part(std::move(request.settings));
  if (shared_settings_.put(std::move(request), state(local).error && !is_paused())) follow_shared_settings();
  if (!is_rerouted) return;
  // At once, so that not one more request goes to a server that the settings no longer name.
  fill_remote_slots();
  tell_listeners();
}

void ModelHost::withdraw(const void* owner) {
  remotes_.forget(owner);
  if (shared_settings_.remove(owner)) follow_shared_settings();
}

const ModelState& ModelHost::state(const void* owner) const {
  const ModelState* remote = remotes_.completion_of(owner);
  return remote != nullptr ? *remote : completion_.state();
}

const ModelState& ModelHost::chat_state(const void* owner) const {
  if (const ModelState* remote = remotes_.chat_of(owner)) return *remote;
  return own_chat_model_ ? chat_.state() : completion_.state();
}

const ModelState& ModelHost::next_edit_state(const void* owner) const {
  return own_next_edit_model_ ? next_edits_.state() : state(owner);
}

void ModelHost::follow_shared_settings() {
  const SettingsRequest outcome = shared_settings_.outcome();
  settings::apply_log_level(outcome.settings);
  configure(outcome.settings);
}

std::vector<std::string> ModelHost::shortfalls(const settings::Settings& settings) const {
  std::vector<std::string> all;
  if (settings.engine_url) return all;
  const settings::Use use = own_chat_model_ || settings.chat_url ? settings::Use::completion : settings::Use::both;
  if (state(local).engine) all = settings::shortfalls(state(local).engine->info(), settings, use);
  if (!chat_.state().engine || settings.chat_url) return all;
  for (const std::string& loss : settings::shortfalls(chat_.state().engine->info(), settings, settings::Use::chat))
    all.push_back("for chat.model, " + loss);
  return all;
}

std::optional<std::string> ModelHost::remote(const void* owner) const {
  if (std::optional<std::string> urls = remotes_.urls_of(owner)) return urls;
  return state(owner).engine ? state(owner).engine->info().remote : std::nullopt;
}

std::vector<HeldModel> ModelHost::models() const {
  std::vector<HeldModel> all;
  const auto add = [&](std::string_view use, const ModelSlot& slot, const std::optional<FoundModel>& found,
                       bool is_needed) {
    if (!found) return;
    ModelState& state = all.emplace_back(HeldModel{use, slot.state(), is_needed && rest_ == Rest::none}).state;
    // A slot learns that its model is missing only when that is needed.
    if (!found->options && !state.error) state.error = found->error;
  };
  add("completion", completion_, completion_model_, true);
  add("chat", chat_, own_chat_model_, chat_needed_);
  add("next_edit", next_edits_, own_next_edit_model_, next_edits_needed_);
  for (const ModelState* remote : remotes_.held()) all.push_back({"remote", *remote, true});
  return all;
}

std::size_t ModelHost::users() const { return usage_->users; }

void ModelHost::retry_if_failed(const void* owner) {
  if (!is_paused() && !is_looking() && (state(owner).error || chat_state(owner).error)) follow_shared_settings();
}

void ModelHost::reload_replaced_models() {
  for (ModelSlot* slot : {&completion_, &chat_, &next_edits_}) slot->reload_if_replaced();
}

void ModelHost::need_chat(const void* owner) {
  if (rest_ != Rest::none) return;
  if (remotes_.chat_of(owner) != nullptr) {
    remotes_.need_chat(owner);
    return remotes_.connect();
  }
  if (!std::exchange(chat_needed_, true) && own_chat_model_ && !is_looking()) chat_.hold(*own_chat_model_);
}

void ModelHost::need_next_edits() {
  if (rest_ != Rest::none || std::exchange(next_edits_needed_, true)) return;
  if (own_next_edit_model_ && !is_looking()) next_edits_.hold(*own_next_edit_model_);
}

std::shared_ptr<void> ModelHost::use() {
  ++usage_->users;
  if (rest_ == Rest::idle) set_rest(Rest::none);
  return {usage_.get(), [usage = usage_](const void* /*token*/) {
            usage->latest = Usage::Clock::now();
            --usage->users;
          }};
}

// The time counts from the end of loading too.
void ModelHost::free_if_idle() {
  const Usage::Clock::time_point now = Usage::Clock::now();
  if ((!state(local).engine && !chat_.state().engine && !next_edits_.state().engine && !remotes_.any_is_connected()) ||
      usage_->users > 0) {
    usage_->latest = now;
    return;
  }
  const std::chrono::seconds limit(settings_->server_idle_seconds.value());
  if (limit.count() == 0 || now - usage_->latest.load() < limit) return;
  spdlog::info("freeing the model, which has not been used for {} s", limit.count());
  set_rest(Rest::idle);
}

void ModelHost::pause() {
  if (!is_paused()) set_rest(Rest::paused);
}

void ModelHost::resume() {
  if (rest_ != Rest::none) set_rest(Rest::none);
}

void ModelHost::set_rest(Rest rest) {
  rest_ = rest;
  chat_needed_ = next_edits_needed_ = false;
  usage_->latest = Usage::Clock::now();
  fill_slots();
  // The allocator would keep what the caches and the indexes have freed.
  if (rest != Rest::none) loader_(support::release_freed_memory);
}

ModelHost::Subscription ModelHost::subscribe(std::function<void()> listener) {
  return listeners_.insert(listeners_.end(), std::move(listener));
}

void ModelHost::discard(std::shared_ptr<void> user) {
  if (user) loader_([user = std::move(user)]() mutable { user.reset(); });
}

void ModelHost::on_found(const std::optional<FoundModel>& completion, const std::optional<FoundModel>& chat,
                         const std::optional<FoundModel>& next_edits) {
  own_next_edit_model_ = next_edits;
  completion_model_ = completion;
  own_chat_model_ = chat;
  fill_slots();
  --looks_under_way_;
  tell_listeners();
}

// A chat model that is no longer wanted leaves first, since it may be about to load again as the other one.
void ModelHost::fill_slots() {
  const auto empty = [this](const std::optional<FoundModel>& found) {
    ModelState reason = resting_state();
    if (found && found->options) reason.file = found->options->model;
    return reason;
  };
  const bool holds_chat = rest_ == Rest::none && own_chat_model_ && chat_needed_;
  if (!holds_chat) chat_.clear(empty(own_chat_model_));
  const bool holds_next_edits = rest_ == Rest::none && own_next_edit_model_ && next_edits_needed_;
  if (!holds_next_edits) next_edits_.clear(empty(own_next_edit_model_));
  if (rest_ == Rest::none && completion_model_) {
    completion_.hold(*completion_model_);
  } else {
    completion_.clear(empty(completion_model_));
  }
  if (holds_chat) chat_.hold(*own_chat_model_);
  if (holds_next_edits) next_edits_.hold(*own_next_edit_model_);
  fill_remote_slots();
}

void ModelHost::fill_remote_slots() { rest_ == Rest::none ? remotes_.connect() : remotes_.disconnect(resting_state()); }

ModelState ModelHost::resting_state() const {
  ModelState reason{.idle = rest_ == Rest::idle, .paused = is_paused()};
  if (reason.paused) {
    reason.error = paused_error().what();
    reason.error_kind = support::ErrorKind::paused;
  }
  return reason;
}

void ModelHost::tell_listeners() {
  for (const auto& listener : listeners_) listener();
}
}  // namespace host
