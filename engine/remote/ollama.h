// What is particular to Ollama: its models, their tokenizers, and their loading.
#pragma once

#include <memory>
#include <optional>
#include <string>

#include "engine/gguf/writer.h"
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

// Ollama unloads an idle model, and gives up loading it when the request is dropped, as each key's is by the next. So
// after a pause, a request of no job's has it loaded first.
class OllamaLoader {
 public:
  OllamaLoader(HttpClient& client, const Server& server) : client_(client), server_(server) {}

  // Call while there are jobs, which wait for as long as this gives false. They report a failure themselves.
  [[nodiscard]] bool is_ready();

 private:
  HttpClient& client_;
  const Server& server_;
  std::unique_ptr<Exchange> loading_;
  Clock::time_point last_used_ = Clock::now();
};
}  // namespace engine::remote
