// Sorts a repository's GGUF files into the variants of its model, and picks one. The same rules serve the hub's
// listing and a folder here, so a name resolves to what was pulled under it.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace models {
inline constexpr std::string_view sidecar_prefix = "mtp-";

struct Variant {
  std::string stem;                // The path without the shard's number and the extension.
  std::vector<std::string> files;  // The shards that are there, in order.
  bool is_whole = true;
};

// Paths are relative to the repository.
[[nodiscard]] std::vector<Variant> all_variants(std::span<const std::string> paths);

[[nodiscard]] bool is_sidecar(const Variant& variant);
// Going by names: not a set with a missing shard, a sidecar, a vision projector or an importance matrix.
[[nodiscard]] bool is_model(const Variant& variant);
[[nodiscard]] std::vector<Variant> model_variants(std::span<const std::string> paths);
// The whole `mtp-*.gguf` files.
[[nodiscard]] std::vector<Variant> sidecar_variants(std::span<const std::string> paths);

// A quant must be whole words of the stem, so "Q4_K" does not pick "Q4_K_M". Without one, the commonest type wins.
[[nodiscard]] std::optional<Variant> choose_variant(std::span<const Variant> variants,
                                                    const std::optional<std::string>& quant);

// The shortest quant that picks this variant from those.
[[nodiscard]] std::string quant_of(const Variant& variant, std::span<const Variant> variants);
}  // namespace models
