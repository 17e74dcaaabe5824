// The engine that runs a model in this process.
#include <future>

#include "engine/decode/scheduler.h"
#include "engine/decode/speed.h"
#include "engine/engine.h"

namespace engine {
namespace {
ModelInfo describe(const Runtime& runtime) {
  const Model& model = runtime.model;
  return {.name = std::string(model.file().string("general.name").value_or(runtime.options.model.stem().string())),
          .architecture = std::string(model.shape().architecture.name),
          .back_end = runtime.kernels->description(),
          .context_tokens = model.shape().context_tokens,
          .file_bytes = model.file().file_bytes(),
          .weight_bytes_per_token = model.bytes_per_token(),
          .kv_bytes_per_token = runtime.network.layout.page_bytes / kernels::kPageTokens,
          .state_bytes = runtime.network.layout.snapshot_bytes,
          .drafts_with_mtp = model.weights().mtp.has_value()};
}

class LocalEngine final : public Engine {
 public:
  LocalEngine(const EngineOptions& options, const std::function<void(double)>& progress)
      : runtime_(options, kernels::make_cpu_kernels(options.threads)), info_(describe(runtime_)), scheduler_(runtime_) {
    runtime_.model.page_in(progress);
  }

  [[nodiscard]] const ModelInfo& info() const override { return info_; }
  [[nodiscard]] const Tokenizer& tokenizer() const override { return runtime_.model.tokenizer(); }
  void submit(Job job) override { scheduler_.submit(std::move(job)); }
  [[nodiscard]] std::size_t warm_tokens(std::span<const TokenId> prompt) const override {
    return runtime_.cache.resumable_length(prompt);
  }

  void forget_saved_state() override {
    if (runtime_.store) scheduler_.post([this] { runtime_.store->clear(); });
  }

  [[nodiscard]] Speed measure_speed() override {
    const auto task =
        std::make_shared<std::packaged_task<Speed()>>([this] { return estimate_speed(runtime_.network); });
    std::future<Speed> speed = task->get_future();
    scheduler_.post([task] { (*task)(); });
    return speed.get();
  }

 private:
  Runtime runtime_;
  const ModelInfo info_;
  Scheduler scheduler_;
};
}  // namespace

std::unique_ptr<Engine> load_engine(const EngineOptions& options, const std::function<void(double)>& progress) {
  return std::make_unique<LocalEngine>(options, progress);
}
}  // namespace engine
