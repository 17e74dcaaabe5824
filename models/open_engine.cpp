#include "models/open_engine.h"

#include "models/tokenizer_search.h"

namespace models {
std::unique_ptr<engine::Engine> open_engine(const engine::EngineOptions& options,
                                            const std::function<void(double)>& progress) {
  if (options.remote) return engine::remote::connect(*options.remote, find_tokenizer, progress);
  return engine::load_engine(options, progress);
}
}  // namespace models
