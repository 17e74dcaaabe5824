#include "engine/model/model.h"

#include <fmt/core.h>
#include <xxhash.h>

#include <algorithm>
#include <atomic>
#include <thread>

#include "support/error.h"
#include "support/os/hardware.h"
#include "support/os/memory_advice.h"

namespace engine {
namespace fs = std::filesystem;

Model::Model(const EngineOptions& options)
    : file_(options.model),
      changed_(fs::last_write_time(options.model)),
      shape_(read_hyperparameters(file_)),
      weights_(read_trunk(file_, shape_)),
      tokenizer_(file_) {
  if (tokenizer_.size() > weights_.embedding.outputs) {
    throw support::Error(fmt::format("{} has {} tokens but embeddings for only {}", options.model.string(),
                                     tokenizer_.size(), weights_.embedding.outputs),
                         "fetch or convert the model again, or choose another");
  }
  if (options.draft != Draft::automatic && options.draft != Draft::mtp) return;
  if (options.mtp_sidecar) use_sidecar(*options.mtp_sidecar);
  if (!weights_.mtp) weights_.mtp = read_mtp(file_, shape_, weights_);
  if (!weights_.mtp && options.draft == Draft::mtp) {
    throw support::Error("engine.draft is `mtp`, but " + options.model.string() + " has no MTP layer",
                         "set engine.draft to `auto`, or engine.mtp to the model's `mtp-*.gguf` file");
  }
}

void Model::use_sidecar(const fs::path& path) {
  Gguf sidecar(path);
  weights_.mtp = read_mtp(sidecar, shape_, weights_);
  if (!weights_.mtp) {
    throw support::Error(fmt::format("{} holds no MTP layer for {}", path.string(), file_.path().string()),
                         "use the `mtp-*.gguf` file that was published with that model");
  }
  sidecar_.emplace(std::move(sidecar));
}

std::size_t Model::bytes_per_token() const {
  const std::string mtp_block = fmt::format("blk.{}.", shape_.layers());
  std::size_t bytes = weights_.head.outputs * weights_.head.row_bytes();
  for (const GgufTensor& tensor : file_.tensors()) {
    if (!tensor.name.starts_with("blk.") || tensor.name.starts_with(mtp_block)) continue;
    const bool routed = shape_.experts > 0 && tensor.name.ends_with("_exps.weight");
    bytes += routed ? tensor.bytes.size() / shape_.experts * shape_.experts_used : tensor.bytes.size();
  }
  return bytes;
}

void Model::page_in(std::size_t threads, const std::function<void(double)>& progress) const {
  if (file_.file_bytes() > support::memory().available_bytes) return;
  // Where the file system can, it then reads the file into huge pages, which spares a decode step half a million TLB
  // misses.
  for (const GgufTensor& tensor : file_.tensors()) support::prefer_huge_pages(tensor.bytes);
  std::atomic<std::size_t> next = 0;
  std::atomic<std::size_t> done = 0;
  const auto read_next = [&] {
    const std::size_t index = next++;
    if (index >= file_.tensors().size()) return false;
    const std::span<const std::byte> bytes = file_.tensors()[index].bytes;
    const bool only_looked_up = bytes.data() == weights_.embedding.data && bytes.data() != weights_.head.data;
    if (!only_looked_up) support::page_in(bytes);
    done += bytes.size();
    return true;
  };
  // Even a file that is in memory takes a while to map. More threads than these would make a disk seek.
  constexpr std::size_t most_readers = 4;
  std::vector<std::jthread> others;
  while (others.size() + 1 < std::min(threads, most_readers)) {
    others.emplace_back([&](const std::stop_token& stop) {
      while (!stop.stop_requested() && read_next()) {
      }
    });
  }
  const auto report = [&](std::size_t bytes) {
    if (progress) progress(static_cast<double>(bytes) / static_cast<double>(file_.file_bytes()));
  };
  while (read_next()) report(done);
  others.clear();
  report(file_.file_bytes());
}

std::uint64_t Model::fingerprint() const {
  std::uint64_t hash = changed_.time_since_epoch().count() + (weights_.mtp ? 1 : 0);
  const auto add = [&](std::span<const std::byte> bytes) {
    hash = XXH3_64bits_withSeed(bytes.data(), bytes.size(), hash);
  };
  for (const Gguf* file : {&file_, sidecar_ ? &*sidecar_ : nullptr}) {
    if (!file) continue;
    add(file->header());
    for (const GgufTensor& tensor : file->tensors())
      add(tensor.bytes.first(std::min<std::size_t>(tensor.bytes.size(), 4096)));
  }
  return hash;
}
}  // namespace engine
