// Spreads a loop over a few short-lived threads.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <future>
#include <stop_token>
#include <vector>

#include "support/os/hardware.h"

namespace context_builder {
// Calls `work` with each index from `first` up to `end`, in about that order, unless stopped. Passes on what it throws.
template <typename Work>
void in_parallel(std::size_t first, std::size_t end, const std::stop_token& stop, const Work& work) {
  static const std::size_t threads = std::min<std::size_t>(support::performance_cores(), 4);
  std::atomic<std::size_t> next = first;
  const auto drain = [&] {
    for (std::size_t index = next++; index < end && !stop.stop_requested(); index = next++) work(index);
  };
  std::vector<std::future<void>> helpers;
  while (helpers.size() + 1 < std::min(threads, end - first)) helpers.push_back(std::async(std::launch::async, drain));
  drain();
  for (std::future<void>& helper : helpers) helper.get();
}
}  // namespace context_builder
