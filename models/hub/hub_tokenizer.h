// A model's tokenizer without its weights: a few megabytes from the hub, kept as a GGUF file with no tensors.
#pragma once

#include <filesystem>
#include <functional>
#include <string>

namespace models {
// Where it is kept. `repository` is a checked "owner/repo".
[[nodiscard]] std::filesystem::path kept_tokenizer(const std::string& repository);

// Throws support::Error, and whatever `on_wait` throws.
void fetch_tokenizer(const std::string& repository, const std::function<void()>& on_wait);
}  // namespace models
