#include "kernels/cuda/queue.h"

#include <algorithm>
#include <cstring>

#include "kernels/kernels.h"

namespace kernels::cuda {
namespace {
// Of recorded launches: some 30 whole steps of the 35B, whose graphs take a few megabytes each on the GPU.
constexpr std::size_t most_seen_bytes = std::size_t{6} << 20;
constexpr std::size_t passed_alignment = 16;
}  // namespace

Queue::Queue(int gpu) : gpu_(gpu) {
  bind();
  stream_ = make_stream();
  passed_ = allocate_on_gpu(arena_bytes);
  for (Arena& arena : arenas_) arena = {allocate_pinned(arena_bytes), make_event()};
}

Queue::~Queue() { static_cast<void>(cudaStreamSynchronize(stream())); }

void Queue::bind() const { check(cudaSetDevice(gpu_), "opening the GPU"); }

const std::byte* Queue::pass_bytes(std::span<const std::byte> bytes) {
  const std::size_t size = round_up(bytes.size(), passed_alignment);
  if (size > arena_bytes - high_) throw DeviceError("an op passed more data than the GPU's queue holds");
  high_ += size;
  return put(high_ - size, bytes);
}

const std::byte* Queue::pass_list_bytes(std::span<const std::byte> bytes) {
  const std::size_t size = round_up(bytes.size(), passed_alignment);
  if (size > low_) throw DeviceError("an op passed a longer list than the GPU's queue holds");
  low_ -= size;
  return put(low_, bytes);
}

const std::byte* Queue::put(std::size_t at, std::span<const std::byte> bytes) {
  std::ranges::copy(bytes, arenas_[flushes_ % arenas_.size()].memory.get() + at);
  return passed_.get() + at;
}

void Queue::add(const Launch& launch, const void* kernel) {
  launches_.append(reinterpret_cast<const char*>(&launch), sizeof launch);
  launches_.append(static_cast<const char*>(kernel), launch.kernel_bytes);
}

void Queue::begin_op(std::size_t rows) {
  if (low_ < op_bytes || !has_room_for(0)) flush();
  in_long_op_ = rows > short_rows;
}

void Queue::end_op() {
  if (in_long_op_) flush();
}

void Queue::flush() {
  bind();
  if (launches_.empty()) return;
  const Arena& arena = arenas_[flushes_ % arenas_.size()];
  if (low_ < high_) {
    check(cudaMemcpyAsync(passed_.get() + low_, arena.memory.get() + low_, high_ - low_, cudaMemcpyHostToDevice,
                          stream()),
          "a copy to the GPU");
  }
  in_long_op_ ? issue(launches_) : issue_as_graph(launches_);
  check(cudaEventRecord(arena.free.get(), stream()), "a GPU kernel");
  launches_.clear();
  low_ = high_ = middle;
  check(cudaEventSynchronize(arenas_[++flushes_ % arenas_.size()].free.get()), "a GPU kernel");
}

void Queue::finish() {
  flush();
  check(cudaStreamSynchronize(stream()), "a GPU kernel");
}

void Queue::issue(std::string& launches) {
  for (std::size_t at = 0; at < launches.size();) {
    Launch launch{};
    std::memcpy(&launch, &launches[at], sizeof launch);
    const cudaError_t result = launch.issue(launch, &launches[at + sizeof launch], stream());
    if (result != cudaSuccess) check(result, std::string("launching the GPU kernel `") + launch.name + "`");
    at += sizeof launch + launch.kernel_bytes;
  }
}

void Queue::issue_as_graph(std::string& launches) {
  if (const auto known = seen_by_launches_.find(launches); known != seen_by_launches_.end()) {
    seen_.splice(seen_.begin(), seen_, known->second);
    Graph& graph = seen_.front().graph;
    if (!graph) graph = capture(launches);
    return check(cudaGraphLaunch(graph.get(), stream()), "launching a graph of GPU kernels");
  }
  issue(launches);
  seen_.push_front({launches, nullptr});
  seen_by_launches_.emplace(seen_.front().launches, seen_.begin());
  for (seen_bytes_ += launches.size(); seen_bytes_ > most_seen_bytes; seen_.pop_back()) {
    seen_bytes_ -= seen_.back().launches.size();
    seen_by_launches_.erase(seen_.back().launches);
  }
}

Queue::Graph Queue::capture(std::string& launches) {
  check(cudaStreamBeginCapture(stream(), cudaStreamCaptureModeThreadLocal), "capturing a graph");
  cudaGraph_t captured = nullptr;
  try {
    issue(launches);
  } catch (const DeviceError&) {
    if (cudaStreamEndCapture(stream(), &captured) == cudaSuccess) static_cast<void>(cudaGraphDestroy(captured));
    throw;
  }
  check(cudaStreamEndCapture(stream(), &captured), "capturing a graph");
  const Owned<cudaGraph_t, cudaGraphDestroy> owned(captured);
  cudaGraphExec_t graph = nullptr;
  check(cudaGraphInstantiate(&graph, captured, 0), "building a graph");
  return Graph(graph);
}
}  // namespace kernels::cuda
