// What is particular to Ollama: its models, their tokenizers, and their loading.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/gguf/writer.h"
#include "engine/remote/cache_estimate.h"
#include "engine/remote/server.h"
#include "support/json.h"

namespace engine::remote {
// Chooses a model, and has it loaded. Nothing if the server is not Ollama. Throws support::Error and Json::exception.
[[nodiscard]] std::optional<Server> describe_ollama(const Inquiry& inquiry, const std::optional<std::string>& wanted);

// The keys of the model's tokenizer. Nothing for a model that is no GGUF file. Throws support::Error.
[[nodiscard]] std::optional<GgufMetadata> ollama_tokenizer(const Inquiry& inquiry, const Server& server);

// A body for /api/generate, to which a prompt may be added. A request that differs from it in these fields would have
// the model loaded again.
[[nodiscard]] support::Json ollama_request(const Server& server);

// Ollama unloads a model that is idle or in another's way, and gives up loading it when the request is dropped, as each
// key's is by the next. So this looks whether the model is there, and loads it by a request of no job's.
class OllamaLoader {
 public:
  OllamaLoader(HttpClient& client, const Server& server, CacheEstimate& cache)
      : client_(client), server_(server), cache_(cache) {}

  // Call while there are jobs, which send nothing for as long as this gives false. They report a failure themselves.
  [[nodiscard]] bool is_ready();

 private:
  [[nodiscard]] bool shows_it_unloaded(const std::string& reply) const;

  HttpClient& client_;
  const Server& server_;
  CacheEstimate& cache_;
  std::unique_ptr<Exchange> exchange_;
  bool is_loading_ = false;
  Clock::time_point last_step_ = Clock::now();
};
}  // namespace engine::remote
