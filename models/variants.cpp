#include "models/variants.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "models/source.h"
#include "support/text/ascii.h"

namespace models {
namespace {
constexpr std::string_view extension = ".gguf";
// Mixes in which llama.cpp's quantiser uses only types that the engine reads. A publisher's own mix may hold others
// under the same name, which only its header shows. Floats are slow and Q2_K loses much, so those come last. The IQ2
// mixes lose more still, and are fetched only by name.
constexpr std::array preferred_quants = {
    "q4_k_m", "q4_k_xl", "q4_k_s", "q5_k_m", "q5_k_xl", "q5_k_s",  "q6_k",      "q6_k_xl", "q8_0",    "q8_k_xl",
    "q5_1",   "q5_0",    "iq4_xs", "iq4_nl", "q4_1",    "q4_0",    "mxfp4_moe", "mxfp4",   "q3_k_xl", "q3_k_l",
    "q3_k_m", "iq3_m",   "iq3_s",  "iq3_xs", "q3_k_s",  "iq3_xxs", "f16",       "bf16",    "f32",     "q2_k"};

struct FileName {
  std::string stem;
  std::size_t shard_count = 1;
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

std::string base_name(const Variant& variant) {
  return support::lower_case(variant.stem.substr(variant.stem.rfind('/') + 1));
}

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
    if (has_words(support::lower_case(variant.stem), words) && (!best || variant.stem.size() < best->stem.size()))
      best = variant;
  }
  return best;
}
}  // namespace

std::vector<Variant> all_variants(std::span<const std::string> paths) {
  std::map<std::pair<std::string, std::size_t>, std::vector<std::string>> sets;
  for (const std::string& path : std::set(paths.begin(), paths.end())) {
    if (!path.ends_with(extension)) continue;
    const auto [stem, shard_count] = split_name(path);
    sets[{stem, shard_count}].push_back(path);
  }
  std::vector<Variant> variants;
  variants.reserve(sets.size());
  for (const auto& [name, files] : sets) variants.push_back({name.first, files, files.size() == name.second});
  return variants;
}

bool is_sidecar(const Variant& variant) { return base_name(variant).starts_with(sidecar_prefix); }

bool is_model(const Variant& variant) {
  const std::string name = base_name(variant);
  return variant.is_whole && !is_sidecar(variant) && name.find("mmproj") == std::string::npos &&
         !name.starts_with("imatrix") && !name.ends_with(".imatrix");
}

std::vector<Variant> model_variants(std::span<const std::string> paths) {
  std::vector<Variant> variants = all_variants(paths);
  std::erase_if(variants, [](const Variant& variant) { return !is_model(variant); });
  return variants;
}

std::vector<Variant> sidecar_variants(std::span<const std::string> paths) {
  std::vector<Variant> variants = all_variants(paths);
  std::erase_if(variants, [](const Variant& variant) { return !variant.is_whole || !is_sidecar(variant); });
  return variants;
}

std::optional<Variant> choose_variant(std::span<const Variant> variants, const std::optional<std::string>& quant) {
  if (quant) return shortest_match(variants, split_name(support::lower_case(*quant)).stem);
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
}  // namespace models
