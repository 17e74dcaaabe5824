// The engine that sends its jobs to Ollama, LM Studio, vLLM, SGLang, llama-server or another foretype.
#pragma once

#include <functional>
#include <memory>

#include "engine/engine.h"
#include "engine/remote/server.h"
#include "engine/tokenizer/tokenizer.h"

namespace engine::remote {
struct FoundTokenizer {
  Tokenizer tokenizer;
  // Of the model that it came with.
  std::string architecture;
  std::optional<std::size_t> context_tokens;
  bool asks_for_begin_token = false;  // So a server that takes text adds one itself.
  std::string finetune;               // Such as "Instruct". Empty unless that model is the server's own.
};

// `model` is the setting. Throws support::Error.
using FindTokenizer = std::function<FoundTokenizer(const Inquiry& inquiry, const Server& server,
                                                   const std::optional<std::string>& model)>;

// Asks the server for its model, and then for that model's tokenizer. `progress` may throw to give up.
// The engine never calls `Job::on_logits`, and fails a job that scores. Throws support::Error.
[[nodiscard]] std::unique_ptr<Engine> connect(const RemoteOptions& options, const FindTokenizer& find_tokenizer,
                                              const std::function<void(double)>& progress);
}  // namespace engine::remote
