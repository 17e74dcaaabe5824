// Lets the editors on one workspace take turns at planning and packing, and finds them their project.
#include "completion/warm/project.h"

#include <utility>

#include "completion/warm/projects.h"
#include "support/take_turn.h"

namespace completion {
Project::Project(std::vector<std::filesystem::path> folders, Options options)
    : folders_(std::move(folders)), options_(std::move(options)) {}

std::optional<Project::Plan> Project::plan(engine::Engine& engine, const std::stop_token& stop) {
  const std::unique_lock turn = support::take_turn(turn_, stop);
  if (!turn) return std::nullopt;
  if (plan_) return plan_;
  const std::optional<OrderChoice> choice = choose_order(engine, options_, stop);
  if (!choice) return std::nullopt;
  const auto builder =
      std::make_shared<const Builder>(engine, folders_, choose_budget(engine, options_), choice->order);
  const PackFile file(engine.info(), folders_, options_, builder->shares().pack);
  if (std::optional<context_builder::Pack> pack = file.read()) {
    const std::shared_ptr<const PackLayer> layer = builder->lay_out(std::move(*pack));
    static_cast<void>(remember(layer));
    publish({.layer = layer});
  }
  return plan_ = Plan{builder, file};
}

void Project::revise(const std::shared_ptr<const Edition>& seen, const std::function<std::optional<Edition>()>& make,
                     const std::stop_token& stop) {
  const std::unique_lock turn = support::take_turn(turn_, stop);
  if (!turn || latest() != seen) return;
  if (std::optional<Edition> edition = make()) publish(std::move(*edition));
}

std::shared_ptr<const Project::Edition> Project::latest() const {
  const std::scoped_lock lock(mutex_);
  return latest_;
}

bool Project::remember(const std::shared_ptr<const PackLayer>& layer) {
  const std::scoped_lock lock(mutex_);
  return std::exchange(remembered_, layer) != layer;
}

void Project::publish(Edition edition) {
  const std::scoped_lock lock(mutex_);
  latest_ = std::make_shared<const Edition>(std::move(edition));
}

std::shared_ptr<Project> Projects::join(const engine::Engine& engine, const std::vector<std::filesystem::path>& folders,
                                        const Options& options) {
  // The longest suggestion matters only where it takes room from the prompt.
  const engine::ModelInfo& model = engine.info();
  const std::size_t most_tokens =
      fit_prompt(options.context_tokens.value_or(largest_default_budget), options.max_tokens, model);
  const Key key{&engine,         model.back_end,       folders,
                options.exclude, options.order,        options.context_tokens,
                most_tokens,     options.state_folder, options.libraries.has_value()};

  const std::scoped_lock lock(mutex_);
  std::erase_if(projects_, [](const auto& entry) { return entry.second.expired(); });
  std::shared_ptr<Project> project = projects_[key].lock();
  if (!project) projects_[key] = project = std::make_shared<Project>(folders, options);
  return project;
}
}  // namespace completion
