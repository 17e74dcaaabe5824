// What the rest of the program sees of a language model.
#pragma once

#include <cstddef>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "engine/job.h"
#include "kernels/kv_type.h"
#include "support/error.h"

namespace engine {
class Tokenizer;
using KvType = kernels::KvType;

enum class Draft { automatic, off, mtp, copy };

// Where the model runs. What is left unset follows from the GPU's free memory.
struct DeviceOptions {
  enum class Kind { automatic, cpu, cuda };

  Kind kind = Kind::cpu;
  std::optional<std::size_t> gpu;             // By default CUDA's first, which is its fastest.
  std::optional<std::size_t> vram_bytes;      // All that the process may take on the GPU.
  std::optional<std::size_t> gpu_layers;      // The weights of earlier layers than the last so many stay on the CPU.
  std::optional<std::size_t> cpu_moe;         // The experts of the first so many layers always run on the CPU.
  std::optional<std::size_t> context_tokens;  // The longest prompt to keep room for on the GPU.

  bool operator==(const DeviceOptions&) const = default;
};

// A server that runs the model in this process's place.
struct RemoteOptions {
  std::string url;  // It may hold a password, so never show it.
  std::optional<std::string> api_key;
  std::optional<std::string> model;  // One of the server's names, or a model with the same tokenizer.
  std::size_t timeout_seconds = 30;  // How long the server may be silent.

  bool operator==(const RemoteOptions&) const = default;
};

struct EngineOptions {
  std::filesystem::path model;  // A GGUF file, or the first of its shards.
  // The MTP layer, for a model without one. `models::sidecar_to_load` finds one.
  std::optional<std::filesystem::path> mtp_sidecar;
  std::size_t threads = 1;
  DeviceOptions device;
  KvType kv = KvType::q8_0;
  Draft draft = Draft::automatic;
  // The prefix cache's memory. By default, room for two prompts as long as the longest yet, with their states.
  std::optional<std::size_t> cache_bytes;
  // Where saved checkpoints go, and how much they may take there. Without a folder nothing is saved.
  std::optional<std::filesystem::path> state_folder;
  std::size_t state_folder_bytes = std::size_t{8} << 30;
  // For `models::open_engine`. With this, `model` is only the URL to show, and the rest is unused.
  std::optional<RemoteOptions> remote;

  bool operator==(const EngineOptions&) const = default;
};

// How a model has been fitted into the memory that was free when it loaded. Left empty by a remote engine.
struct MemoryFit {
  std::string bound;               // On the context and the cache, as a clause: "`ulimit -d` leaves 900 MB".
  std::string remedy;              // What would ease it: "raise the limit".
  std::size_t trained_tokens = 0;  // The context that the model has where memory is no bound.
  std::size_t cache_bytes = 0;     // The most that the prefix cache can be given.
  std::size_t paged_bytes = 0;     // Of the weights that main memory has no room for, so that the disk is read.
};

// A model cannot run in the memory that is free now.
class TooLittleMemory : public support::Error {
 public:
  using Error::Error;
};

struct ModelInfo {
  std::string name;
  std::string architecture;
  std::string back_end;            // Such as "cpu (AVX2, 2 threads)".
  std::size_t context_tokens = 0;  // Prompt and output together: what the model was trained for, or memory holds.
  std::size_t file_bytes = 0;
  std::size_t weight_bytes_per_token = 0;  // Read in one step of plain decoding.
  std::size_t kv_bytes_per_token = 0;
  std::size_t state_bytes = 0;  // One recurrent snapshot; 0 for a plain transformer.
  bool drafts_with_mtp = false;
  std::optional<std::string> gpu_unused;  // Cause and hint, if there is an NVIDIA GPU and the model is not on it.
  std::optional<std::string> remote;      // The URL that code is sent to, without credentials.
  MemoryFit memory;
  SamplingChoices sampling;  // What its file advises.

  [[nodiscard]] bool is_on_gpu() const { return back_end.starts_with("cuda"); }
};

// What one more token costs on this machine. At position p, attention adds p * `attention_seconds` to either figure.
struct Speed {
  double prefill_seconds = 0;  // In a long batch.
  double decode_seconds = 0;
  double attention_seconds = 0;
};

// How long a prompt takes when none of it is cached.
[[nodiscard]] inline double seconds_to_warm(double tokens, const Speed& speed) {
  return tokens * speed.prefill_seconds + tokens * tokens / 2 * speed.attention_seconds;
}

// Every method may be called from any thread.
class Engine {
 public:
  virtual ~Engine() = default;

  // It changes if the GPU fails and the CPU takes over. An earlier result stays valid.
  [[nodiscard]] virtual const ModelInfo& info() const = 0;
  [[nodiscard]] virtual const Tokenizer& tokenizer() const = 0;

  // Returns at once. Jobs share every prefix that they have in common, work in flight included, so a request that
  // follows a cancelled or background job with nearly the same prompt repeats nothing.
  virtual void submit(Job job) = 0;

  // How many tokens of this prompt a job would not have to compute, going by the cache in memory.
  [[nodiscard]] virtual std::size_t warm_tokens(std::span<const TokenId> prompt) const = 0;
  // The same for a prompt of `Requester::port`. Only an engine with a cache of its own tells the two apart.
  [[nodiscard]] virtual std::size_t warm_tokens_for_port(std::span<const TokenId> prompt) const {
    return warm_tokens(prompt);
  }

  // Deletes all state on disk, soon after returning. Keys and values give away the text that they were made from, and
  // nothing says which files hold a given text.
  virtual void forget_saved_state() {}

  // Times a few ops, which takes under a second or so. Blocks, so never call it from a job's callback.
  [[nodiscard]] virtual Speed measure_speed() = 0;
};

// Maps and checks the model, and starts the thread that owns it. `progress` gets the share that is done, from 0 to 1.
// Throws support::Error, which may be TooLittleMemory.
[[nodiscard]] std::unique_ptr<Engine> load_engine(const EngineOptions& options,
                                                  const std::function<void(double)>& progress = {});

// Submits the job and waits for it. Its `on_done` is not used.
Outcome run(Engine& engine, Job job);
}  // namespace engine
