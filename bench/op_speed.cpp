// The speed of single ops at the 35B's shapes, for tuning kernels. Weights are cycled so that none is in a cache.
#include <benchmark/benchmark.h>

#include <algorithm>
#include <string>
#include <vector>

#include "kernels/cpu/cpu_kernels.h"
#include "support/os/hardware.h"

namespace {
using kernels::Rows;
constexpr std::size_t stream_width = 2048;

std::unique_ptr<kernels::cpu::BackEnd> make_cpu() { return kernels::cpu::make_back_end(support::performance_cores()); }

// Every byte is 0x11, which is a small normal number in every field of every type.
std::byte* weight_memory(std::size_t bytes) {
  static std::vector<std::byte> memory;
  memory.resize(std::max(memory.size(), bytes), std::byte{0x11});
  return memory.data();
}

struct Buffer {
  Buffer(std::size_t count, std::size_t width)
      : values(count * (width + 16), 0.01F), rows{values.data(), count, width, width + 16} {}
  std::vector<float> values;
  Rows rows;
};

void report(benchmark::State& state, std::size_t multiply_adds, std::size_t bytes) {
  state.counters["MAC"] = {static_cast<double>(multiply_adds), benchmark::Counter::kIsIterationInvariantRate};
  state.counters["bytes"] = {static_cast<double>(bytes), benchmark::Counter::kIsIterationInvariantRate};
}

void project(benchmark::State& state, kernels::WeightType type, bool repacked) {
  const auto cpu = make_cpu();
  constexpr std::size_t output_count = 8192;
  const std::size_t rows = state.range(0);
  const std::size_t bytes = kernels::format_of(type).bytes(output_count * stream_width);
  const std::size_t count = (std::size_t{512} << 20) / bytes;
  const kernels::MatrixStack weights{{type, weight_memory(count * bytes), output_count, stream_width}, count};
  for (std::size_t i = 0; repacked && i < count;) i += cpu->repack_piece(weights[i]) ? 0 : 1;
  const Buffer in(rows, stream_width);
  const Buffer out(rows, output_count);
  for (std::size_t i = 0; state.KeepRunning(); ++i) cpu->project({{{out.rows, weights[i % count]}}}, in.rows);
  report(state, rows * output_count * stream_width, bytes);
}

void attend(benchmark::State& state, kernels::KvType type) {
  const auto cpu = make_cpu();
  constexpr std::size_t tokens = 32768;
  const std::size_t rows = state.range(0);
  const kernels::KvShape shape{type, 2, 256};
  std::vector<std::byte*> pages(tokens / kernels::page_tokens);
  const std::size_t page_bytes = 10 * cpu->page_bytes(shape);
  std::byte* memory = weight_memory(pages.size() * page_bytes);
  for (std::size_t i = 0; i < pages.size(); ++i) pages[i] = memory + i * page_bytes;
  const Buffer queries(rows, 4096);
  const Buffer out(rows, 4096);
  for (std::size_t i = 0; state.KeepRunning(); ++i) {
    cpu->attend({out.rows, 16, 256}, {queries.rows, 16, 256}, std::nullopt, {shape, pages, i % 10 * page_bytes / 10},
                tokens - rows);
  }
  report(state, rows * tokens * 2 * 4096, pages.size() * page_bytes / 10);
}

void by_rows(benchmark::internal::Benchmark* benchmark) { benchmark->Arg(1)->Arg(4)->Arg(16)->Arg(256)->UseRealTime(); }
}  // namespace

int main(int argc, char** argv) {
  for (const kernels::WeightFormat& format : kernels::weight_formats()) {
    const std::string name(format.name);
    benchmark::RegisterBenchmark(("project/" + name).c_str(), project, format.type, false)->Apply(by_rows);
    if (make_cpu()->can_repack({format.type, nullptr, stream_width, stream_width}))
      benchmark::RegisterBenchmark(("repacked/" + name).c_str(), project, format.type, true)->Apply(by_rows);
  }
  benchmark::RegisterBenchmark("attend/q8_0", attend, kernels::KvType::q8_0)->Apply(by_rows);
  benchmark::Initialize(&argc, argv);
  if (benchmark::ReportUnrecognizedArguments(argc, argv)) return 2;
  benchmark::RunSpecifiedBenchmarks();
}
