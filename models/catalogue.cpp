#include "models/catalogue.h"

#include <algorithm>
#include <array>
#include <string>

#include "kernels/cuda.h"
#include "support/os/hardware.h"
#include "support/text/ascii.h"

namespace models {
namespace {
constexpr std::size_t megabyte = 1'000'000;
constexpr std::optional<std::size_t> needs_gpu = std::nullopt;

// Qwen2.5-Coder and Granite were trained to fill in the middle, so they rank above the small Qwen3.5 models, which
// merely can.
constexpr auto entries = std::to_array<CatalogueEntry>({
    {"qwen3.6-35b-a3b", "hf:unsloth/Qwen3.6-35B-A3B-MTP-GGUF:UD-Q4_K_M", 22'663 * megabyte, needs_gpu,
     "mixture of experts, 262k context, MTP"},
    {"qwen3.6-35b-a3b-q3", "hf:unsloth/Qwen3.6-35B-A3B-MTP-GGUF:UD-Q3_K_XL", 17'228 * megabyte, needs_gpu,
     "the 35B with smaller experts, for a 24 GB GPU to hold whole"},
    {"qwen3.6-35b-a3b-iq3", "hf:unsloth/Qwen3.6-35B-A3B-MTP-GGUF:UD-IQ3_XXS", 14'069 * megabyte, needs_gpu,
     "the smallest 35B, for 16 GB of RAM beside a GPU"},
    {"qwen2.5-coder-1.5b", "hf:ggml-org/Qwen2.5-Coder-1.5B-Q8_0-GGUF:Q8_0", 1'650 * megabyte, 6,
     "trained to fill in the middle, 32k context", Training::base},
    {"qwen2.5-coder-0.5b", "hf:ggml-org/Qwen2.5-Coder-0.5B-Q8_0-GGUF:Q8_0", 530 * megabyte, 1,
     "trained to fill in the middle, 32k context", Training::base},
    {"granite-4.0-350m", "hf:ibm-granite/granite-4.0-350m", 378 * megabyte, 1,
     "instruct, trained to fill in the middle, 32k context; converted from 0.7 GB"},
    {"qwen3.5-4b-base", "hf:Qwen/Qwen3.5-4B-Base", 4'600 * megabyte, needs_gpu,
     "262k context, MTP; converted from 9 GB", Training::base},
    {"qwen3.5-4b", "hf:unsloth/Qwen3.5-4B-MTP-GGUF:Q4_K_M", 2'800 * megabyte, needs_gpu, "instruct, 262k context, MTP"},
    {"qwen3.5-0.8b-base", "hf:Qwen/Qwen3.5-0.8B-Base", 830 * megabyte, 4, "262k context, MTP; converted from 1.8 GB",
     Training::base},
    {"qwen3.5-0.8b", "hf:unsloth/Qwen3.5-0.8B-MTP-GGUF:Q8_0", 850 * megabyte, 4, "instruct, 262k context, MTP"},
    {"sweep-next-edit-1.5b", "hf:sweepai/sweep-next-edit-1.5B", 1'537 * megabyte, 6, "for next_edit.model",
     Training::next_edits},
    {"sweep-next-edit-0.5b", "hf:sweepai/sweep-next-edit-0.5B", 530 * megabyte, 1, "for next_edit.model",
     Training::next_edits},
    {"zeta-2", "hf:bartowski/zed-industries_zeta-2-GGUF:Q4_K_M", 5'071 * megabyte, needs_gpu, "for next_edit.model",
     Training::next_edits},
    {"starter", "hf:HuggingFaceTB/SmolLM2-135M-Instruct", 145 * megabyte, 1,
     "SmolLM2-135M-Instruct, left to right only, 8k context"},
});

constexpr auto measured_models = std::to_array<Measured>({
    {"granite40350m", true, "tail", 2048},
    {"smollm2135minstruct", false, "left_to_right", std::nullopt},
});

// The 35B's dense weights, head, KV and state, which stay on the GPU.
constexpr std::size_t resident_bytes = 4'000 * megabyte;
// The desktop needs some too.
constexpr std::size_t least_video_memory_bytes = resident_bytes + 1'500 * megabyte;
}  // namespace

std::span<const CatalogueEntry> catalogue() { return entries; }

const CatalogueEntry& starter() { return entries.back(); }

const CatalogueEntry* find_in_catalogue(std::string_view name) {
  const auto* const found = std::ranges::find(entries, name, &CatalogueEntry::name);
  return found == entries.end() ? nullptr : found;
}

const Measured* find_measured(std::string_view model_name, bool has_infill_markers) {
  // A server's name for a model begins with its owner.
  std::string name = support::lower_case(model_name.substr(model_name.rfind('/') + 1));
  std::erase_if(name, [](char letter) { return !support::is_small_letter(letter) && !support::is_digit(letter); });
  const auto* const found = std::ranges::find(measured_models, name, &Measured::model_name);
  return found != measured_models.end() && found->has_infill_markers == has_infill_markers ? found : nullptr;
}

Machine this_machine() {
  Machine machine{.cores = support::performance_cores(), .memory_bytes = support::memory().total_bytes};
  if (kernels::cuda_is_built()) {
    for (const support::Gpu& gpu : support::nvidia_gpus())
      machine.video_memory_bytes = std::max(machine.video_memory_bytes, gpu.total_bytes);
  }
  return machine;
}

bool fits_in_memory(std::size_t model_bytes, const Machine& machine) {
  // The caches, the editor and the system need room too: more of it, the larger the model and so its context.
  const std::size_t needed = model_bytes + 1'500 * megabyte + model_bytes / 4;
  // A GPU that cannot hold every expert only caches them, so RAM must still hold them all.
  return needed <= machine.video_memory_bytes ||
         needed <= machine.memory_bytes + std::min(machine.video_memory_bytes, resident_bytes);
}

Fit fit(const CatalogueEntry& entry, const Machine& machine) {
  if (!fits_in_memory(entry.bytes, machine)) return Fit::too_large;
  const bool has_gpu = machine.video_memory_bytes >= least_video_memory_bytes;
  const bool has_cores = entry.quick_with_cores && machine.cores >= *entry.quick_with_cores;
  return has_gpu || has_cores ? Fit::quick : Fit::slow;
}

const CatalogueEntry& default_model(const Machine& machine) {
  for (const CatalogueEntry& entry : entries) {
    if (entry.training != Training::next_edits && fit(entry, machine) == Fit::quick) return entry;
  }
  return starter();
}
}  // namespace models
