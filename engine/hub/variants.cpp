#include "engine/hub/variants.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <string_view>

#include "engine/hub/source.h"

namespace engine::hub {
namespace {
constexpr std::string_view extension = ".gguf";
// Only types that the engine reads.
constexpr std::array preferred_quants = {"q4_k_m", "q4_k_xl", "q4_k_s", "q5_k_m", "q5_k_s", "q6_k",
                                         "q8_0",   "q5_0",    "q4_0",   "f16",    "bf16",   "f32"};

struct FileName {
  std::string stem;
  std::optional<std::size_t> shard_count;
};

// Shards are called `<stem>-00001-of-00003.gguf`.
FileName split_name(std::string_view path) {
  if (path.ends_with(extension)) path.remove_suffix(extension.size());
  constexpr std::string_view pattern = "-00000-of-00000";
  const auto fits_pattern = [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; };
  if (path.size() <= pattern.size() ||
      !std::ranges::equal(path.substr(path.size() - pattern.size()), pattern, fits_pattern))
    return {.stem = std::string(path)};
  std::size_t count = 0;
  std::from_chars(path.data() + path.size() - 5, path.data() + path.size(), count);
  return {.stem = std::string(path.substr(0, path.size() - pattern.size())), .shard_count = count};
}

std::vector<Variant> complete_variants(std::span<const std::string> paths) {
  const std::set<std::string> present(paths.begin(), paths.end());
  std::map<std::string, Variant> by_stem;
  for (const std::string& path : present) {
    if (!path.ends_with(extension)) continue;
    const auto [stem, shard_count] = split_name(path);
    if (by_stem.contains(stem)) continue;
    Variant variant{.stem = stem};
    if (!shard_count) variant.files.push_back(path);
    for (std::size_t shard = 1; shard <= shard_count.value_or(0); ++shard) {
      std::string file = fmt::format("{}-{:05}-of-{:05}{}", stem, shard, *shard_count, extension);
      if (!present.contains(file)) break;
      variant.files.push_back(std::move(file));
    }
    if (!variant.files.empty() && variant.files.size() == shard_count.value_or(1)) by_stem[stem] = std::move(variant);
  }
  std::vector<Variant> variants;
  variants.reserve(by_stem.size());
  for (auto& [stem, variant] : by_stem) variants.push_back(std::move(variant));
  return variants;
}

std::string base_name(const Variant& variant) { return lower_case(variant.stem.substr(variant.stem.rfind('/') + 1)); }

bool is_sidecar(const Variant& variant) { return base_name(variant).starts_with("mtp-"); }

bool has_words(std::string_view stem, std::string_view words) {
  for (std::size_t at = stem.find(words); at != std::string_view::npos; at = stem.find(words, at + 1)) {
    const std::size_t end = at + words.size();
    if ((at == 0 || std::string_view("-_./").find(stem[at - 1]) != std::string_view::npos) &&
        (end == stem.size() || std::string_view("-./").find(stem[end]) != std::string_view::npos))
      return true;
  }
  return false;
}

// The shortest match, so that "Q4_K_M" prefers itself to "UD-Q4_K_M".
std::optional<Variant> shortest_match(std::span<const Variant> variants, std::string_view words) {
  std::optional<Variant> best;
  for (const Variant& variant : variants) {
    if (has_words(lower_case(variant.stem), words) && (!best || variant.stem.size() < best->stem.size()))
      best = variant;
  }
  return best;
}
}  // namespace

std::vector<Variant> model_variants(std::span<const std::string> paths) {
  std::vector<Variant> variants = complete_variants(paths);
  std::erase_if(variants, [](const Variant& variant) {
    const std::string name = base_name(variant);
    return is_sidecar(variant) || name.find("mmproj") != std::string::npos || name.starts_with("imatrix") ||
           name.ends_with(".imatrix");
  });
  return variants;
}

std::vector<Variant> sidecar_variants(std::span<const std::string> paths) {
  std::vector<Variant> variants = complete_variants(paths);
  std::erase_if(variants, [](const Variant& variant) { return !is_sidecar(variant); });
  return variants;
}

std::optional<Variant> choose_variant(std::span<const Variant> variants, const std::optional<std::string>& quant) {
  if (quant) return shortest_match(variants, split_name(lower_case(*quant)).stem);
  if (variants.size() == 1) return variants.front();
  for (const char* preferred : preferred_quants) {
    if (auto match = shortest_match(variants, preferred)) return match;
  }
  return std::nullopt;
}

std::string quant_of(const Variant& variant, std::span<const Variant> variants) {
  for (std::size_t start = variant.stem.size(); start-- > 1;) {
    if (std::string_view("-./").find(variant.stem[start - 1]) == std::string_view::npos) continue;
    std::string quant = variant.stem.substr(start);
    const auto chosen = choose_variant(variants, quant);
    if (chosen && chosen->stem == variant.stem) return quant;
  }
  return variant.stem;
}
}  // namespace engine::hub
