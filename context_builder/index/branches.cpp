// Compares the HEAD files with what they held before.
#include "context_builder/index/branches.h"

#include <xxhash.h>

#include "context_builder/exclusion/checkout.h"
#include "context_builder/text/text.h"

namespace context_builder {
namespace {
// A branch's name or a commit's. Git writes it after the working files, so a change means that the switch is done.
std::string read_head(const std::filesystem::path& file) { return read_start(file, 1024).value_or(""); }
}  // namespace

void Branches::watch(const std::filesystem::path& folder) {
  const auto file = head_file(folder);
  const std::scoped_lock lock(mutex_);
  if (file) heads_.try_emplace(*file, read_head(*file));
}

bool Branches::refresh() {
  const std::scoped_lock lock(mutex_);
  bool changed = false;
  for (auto& [file, head] : heads_) {
    std::string now = read_head(file);
    changed = changed || now != head;
    head = std::move(now);
  }
  return changed;
}

std::uint64_t Branches::identity() const {
  const std::scoped_lock lock(mutex_);
  std::uint64_t hash = 0;
  for (const auto& [file, head] : heads_) hash = XXH3_64bits_withSeed(head.data(), head.size(), hash);
  return hash;
}
}  // namespace context_builder
