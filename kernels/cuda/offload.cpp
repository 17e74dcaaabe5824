#include "kernels/cuda/offload.h"

#include <algorithm>

namespace kernels::cuda {
namespace {
// From this many rows on, a batch streams weights and leaves the cache alone.
constexpr std::size_t streaming_rows = 128;
// Even then the CPU keeps an expert that has fewer rows than this, which it runs sooner than the bus could move it.
constexpr std::size_t rows_worth_the_bus = 8;

Rows shaped(std::vector<float>& values, std::size_t count, std::size_t width) {
  values.resize(std::max(values.size(), count * width));
  return {values.data(), count, width};
}
}  // namespace

void Offload::cache_experts(std::span<const Experts> layers, std::size_t bytes) {
  cache_.emplace(device_, cpu_, uploader_, layers, bytes);
}

void Offload::project(std::span<const Projection> projections, Input& in) {
  if (in.rows.count >= streaming_rows) {
    for (const Projection& projection : projections) stream_matrix(projection, in);
    return;
  }
  const Rows host_in = shaped(host_in_, in.rows.count, in.rows.width);
  download(device_, host_in, in.rows);
  std::size_t floats = 0;
  for (const Projection& projection : projections) floats += in.rows.count * projection.out.width;
  float* next = shaped(host_out_, 1, floats).data;
  std::vector<Projection> on_host;
  on_host.reserve(projections.size());
  for (const Projection& projection : projections) {
    on_host.push_back({{next, in.rows.count, projection.out.width}, projection.weights});
    next += in.rows.count * projection.out.width;
  }
  cpu_.project(on_host, host_in);
  for (std::size_t i = 0; i < projections.size(); ++i) upload(device_, projections[i].out, on_host[i].out);
}

void Offload::stream_matrix(const Projection& projection, Input& in) {
  const std::size_t step = streamer_.buffer_bytes() / projection.weights.row_bytes();
  for (std::size_t first = 0; first < projection.weights.outputs; first += step) {
    Matrix slice = projection.weights.slice(first, std::min(step, projection.weights.outputs - first));
    slice.data = streamer_.bring({{slice.bytes()}});
    cuda::project(device_, {{{projection.out.columns(first, slice.outputs), slice}}}, in);
    streamer_.release();
  }
}

// The GPU starts on its experts, and the CPU runs the others meanwhile.
void Offload::experts(Rows out, Rows in, Rows scores, const Experts& experts) {
  using enum Mixture::Part;
  Mixture mixture(device_, in, scores, experts);
  routes_.resize(in.count * experts.used);
  const std::size_t route_bytes = routes_.size() * sizeof(Route);
  download(device_, as_row(routes_.data(), route_bytes), as_row(mixture.routes(), route_bytes));

  const bool is_long = in.count >= streaming_rows;
  ExpertCache::Layer* layer = cache_ ? cache_->find(experts) : nullptr;
  sort_experts(layer, scores.width, is_long);
  const auto runs_on_gpu = [this](const Route& route) { return on_gpu_[route.expert] >= 0; };
  const bool any_missed = !std::ranges::all_of(routes_, runs_on_gpu);
  const Rows host_in = shaped(host_in_, in.count, in.width);
  if (any_missed) download(device_, host_in, in);

  if (layer) mixture.multiply({{{gate, layer->bank().gate}, {up, layer->bank().up}}}, layer->slots);
  stream_experts(mixture, gate, experts.gate);
  stream_experts(mixture, up, experts.up);
  if (layer || !streamed_.empty()) mixture.activate();
  if (layer) mixture.multiply({{{down, layer->bank().down}}}, layer->slots);
  stream_experts(mixture, down, experts.down);
  if (!any_missed) return mixture.combine(out, on_gpu_, std::nullopt);

  device_.queue.flush();
  for (Route& route : routes_) route.weight = runs_on_gpu(route) ? 0 : route.weight;
  const Rows missed = run_missed(host_in, out.width, experts);
  mixture.combine(out, on_gpu_, missed);
  // One upload for each op is as much as the bus moves in the op's time.
  if (layer && !is_long) {
    const Route& wanted = *std::ranges::max_element(routes_, {}, &Route::weight);
    if (!runs_on_gpu(wanted) && cache_->admit(*layer, wanted.expert)) ++counts_.uploads;
  }
}

void Offload::sort_experts(const ExpertCache::Layer* layer, std::size_t expert_count, bool is_long) {
  if (layer) cache_->begin_op();
  rows_of_expert_.assign(expert_count, 0);
  for (const Route& route : routes_) ++rows_of_expert_.at(route.expert);
  on_gpu_.assign(expert_count, -1);
  streamed_.clear();
  for (std::size_t expert = 0; expert < expert_count; ++expert) {
    if (rows_of_expert_[expert] == 0) continue;
    const bool cached = layer && layer->slots[expert] >= 0;
    const bool streamed = !cached && is_long && rows_of_expert_[expert] >= rows_worth_the_bus;
    if (cached || streamed) on_gpu_[expert] = 0;
    if (streamed) streamed_.push_back(expert);
    if (is_long) continue;
    ++(cached ? counts_.hits : counts_.misses);
    if (cached) cache_->touch(*layer, expert);
  }
  counts_.streamed += streamed_.size();
}

void Offload::stream_experts(Mixture& mixture, Mixture::Part part, const MatrixStack& stack) {
  const std::size_t at_once = streamer_.buffer_bytes() / stack.first.bytes().size();
  for (std::size_t first = 0; first < streamed_.size(); first += at_once) {
    std::vector<std::span<const std::byte>> matrices;
    streamed_slots_.assign(stack.count, -1);
    for (std::size_t i = first; i < std::min(first + at_once, streamed_.size()); ++i) {
      streamed_slots_[streamed_[i]] = static_cast<int>(matrices.size());
      matrices.push_back(stack[streamed_[i]].bytes());
    }
    Matrix brought = stack.first;
    brought.data = streamer_.bring(matrices);
    mixture.multiply({{{part, {brought, matrices.size()}}}}, streamed_slots_);
    streamer_.release();
  }
}

// Gives the weighted sum of the routes that still have a weight, on the GPU.
Rows Offload::run_missed(Rows in, std::size_t width, const Experts& experts) {
  const Rows host_out = shaped(host_out_, in.count, width);
  cpu_.mix(host_out, in, routes_, experts);
  const Rows out = device_.scratch.rows(in.count, width);
  upload(device_, out, host_out);
  return out;
}
}  // namespace kernels::cuda
