// The engine that sends its jobs to vLLM, SGLang, llama-server or another foretype.
#pragma once

#include <functional>
#include <memory>

#include "engine/engine.h"

namespace engine::remote {
// Asks the server for its model, and finds that model's tokenizer. `progress` may throw to give up.
// The engine never calls `Job::on_logits`, and fails a job that scores. Throws support::Error.
[[nodiscard]] std::unique_ptr<Engine> connect(const RemoteOptions& options,
                                              const std::function<void(double)>& progress);
}  // namespace engine::remote
