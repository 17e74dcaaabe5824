// The models that we know by a short name, and which of them suits a machine.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string_view>

namespace models {
// A base model cannot refactor or answer questions. One for next edits is never chosen for anything else.
enum class Training { instruct, base, next_edits };

struct CatalogueEntry {
  std::string_view name;
  std::string_view source;  // hf:owner/repo[:quant]
  std::size_t bytes;        // Of the GGUF file, roughly.
  // The cores with which it keeps up with typing. Nothing if that takes a GPU.
  std::optional<std::size_t> quick_with_cores;
  std::string_view summary;
  Training training = Training::instruct;
};

// Best at completing code first. The starter is last.
[[nodiscard]] std::span<const CatalogueEntry> catalogue();
[[nodiscard]] const CatalogueEntry& starter();
[[nodiscard]] const CatalogueEntry* find_in_catalogue(std::string_view name);

// What has been measured of a catalogue model's completions (docs/figures.md). It holds for any quantisation.
struct Measured {
  std::string_view model_name;  // As its files give it, in small letters and digits alone.
  bool has_infill_markers;
  std::string_view order;                            // The best, as completion.order spells it.
  std::optional<std::size_t> useful_context_tokens;  // More than this was not shown to help it.
};

[[nodiscard]] const Measured* find_measured(std::string_view model_name, bool has_infill_markers);

struct Machine {
  std::size_t cores = 1;
  std::size_t memory_bytes = 0;
  // Of the largest GPU that the engine can use. A GPU without a back end for it does not count.
  std::size_t video_memory_bytes = 0;
};

[[nodiscard]] Machine this_machine();

// Best first.
enum class Fit { quick, slow, too_large };
[[nodiscard]] Fit fit(const CatalogueEntry& entry, const Machine& machine);
[[nodiscard]] bool fits_in_memory(std::size_t model_bytes, const Machine& machine);

// The best entry that is quick on the machine.
[[nodiscard]] const CatalogueEntry& default_model(const Machine& machine);
}  // namespace models
