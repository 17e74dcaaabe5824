// The CUDA back end: finds each op's weights on the GPU, or hands the op to the offload.
#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "kernels/cuda/offload.h"
#include "kernels/cuda/self_check.h"
#include "kernels/kv_plane.h"

namespace kernels::cuda {
namespace {
// Raise it with any change to the layout of pages or states: it keys the state that is saved on disk.
constexpr int layout_version = 1;
// Some 10 ms on an RTX 3060, by its data sheet. The queue is a few such steps deep.
constexpr std::size_t attention_multiply_adds = 100'000'000'000;
constexpr std::size_t checked_outputs = 128;
constexpr std::size_t checked_experts = 3;

class CudaKernels final : public BackEnd {
 public:
  explicit CudaKernels(const Setup& setup)
      : setup_(setup),
        cpu_(cpu::make_back_end(setup.threads)),
        device_(setup),
        uploader_(*cpu_, 2, setup.transfer_bytes) {}

  // The members are released on this GPU, whichever thread does it.
  ~CudaKernels() override { static_cast<void>(cudaSetDevice(static_cast<int>(setup_.gpu.index))); }

  [[nodiscard]] std::string description() const override {
    return fmt::format("cuda:{} ({}{})", setup_.gpu.index, setup_.gpu.name, device_.blas ? "" : ", no cuBLAS");
  }
  [[nodiscard]] std::string numerics() const override { return fmt::format("cuda {}", layout_version); }
  [[nodiscard]] BatchLimits batch_limits() const override { return {setup_.chunk_rows, attention_multiply_adds}; }
  Memory allocate(std::size_t bytes) override { return device_.heap.allocate(bytes); }
  [[nodiscard]] std::size_t page_bytes(const KvShape& shape) const override { return kv_page_bytes(shape); }

  void check_against_cpu(const Usage& usage) override {
    Usage small = usage;
    for (Matrix& matrix : small.matrices) {
      matrix.outputs = std::min(matrix.outputs, checked_outputs);
      hold(matrix.bytes());
    }
    for (Experts& experts : small.experts) {
      for (MatrixStack* stack : {&experts.gate, &experts.up, &experts.down})
        stack->count = std::min(stack->count, checked_experts);
      experts.used = std::min(experts.used, checked_experts - 1);
      for (const MatrixStack& stack : {experts.gate, experts.up, experts.down}) hold(stack.bytes());
    }
    compare_back_ends(*this, *cpu_, small);
    held_.clear();
  }

  void hold(std::span<const std::byte> weights) override {
    if (weights.empty() || find_held(weights)) return;
    device_.queue.finish();  // The memory may have had other users.
    Held& held = held_[weights.data()] = {weights.size(), device_.heap.allocate(weights.size())};
    uploader_.send_all(held.memory.get(), weights);
    uploader_.finish();
  }

  void cache_experts(std::span<const Experts> layers, std::size_t bytes) override {
    device_.queue.finish();
    offload_.cache_experts(layers, bytes);
  }
  void on_shortage(std::function<bool()> free_some) override { device_.heap.on_shortage(std::move(free_some)); }
  [[nodiscard]] ExpertCounts expert_counts() const override { return offload_.counts(); }

  void clear(void* to, std::size_t bytes) override { copy(to, nullptr, bytes); }
  void copy(void* to, const void* from, std::size_t bytes) override {
    op(1, [&] { cuda::copy(device_, as_row(to, bytes), as_row(from, bytes)); });
  }
  void scatter(std::span<float* const> to, std::size_t offset, Rows from) override {
    op(from.count, [&] { cuda::scatter(device_, to, offset, from); });
  }
  void upload(void* to, std::span<const std::byte> host) override {
    op(1, [&] { cuda::upload(device_, as_row(to, host.size()), as_row(host.data(), host.size())); });
  }
  void finish() override { device_.queue.finish(); }
  void download(std::span<std::byte> host, const void* from) const override {
    device_.queue.bind();
    check(cudaMemcpy(host.data(), from, host.size(), cudaMemcpyDeviceToHost), "a copy from the GPU");
  }

  // The table stays on the host, since a token reads one row of it.
  void embed(Rows out, const Matrix& table, std::span<const std::int32_t> tokens) override {
    embedded_.resize(out.count * out.width);
    const Rows host{embedded_.data(), out.count, out.width};
    cpu_->embed(host, table, tokens);
    op(out.count, [&] { cuda::upload(device_, out, host); });
  }

  void rms_norm(Rows out, Rows in, Vector gamma, float epsilon) override {
    op(out.count, [&] { cuda::rms_norm(device_, out, in, on_gpu(gamma), epsilon); });
  }

  void project(std::span<const Projection> projections, Rows in) override {
    op(in.count, [&] {
      held_projections_.clear();
      other_projections_.clear();
      for (Projection p : projections) {
        p.bias = on_gpu(p.bias);
        const std::byte* held = find_held(p.weights.bytes());
        if (held) p.weights.data = held;
        (held ? held_projections_ : other_projections_).push_back(p);
      }
      Input input{in};
      cuda::project(device_, held_projections_, input);
      if (!other_projections_.empty()) offload_.project(other_projections_, input);
      for (const auto& [out, weights, bias] : other_projections_) {
        if (!bias.empty()) add(device_, out, {const_cast<float*>(bias.data()), out.count, out.width, 0}, std::nullopt);
      }
    });
  }

  void scale(Rows rows, float factor) override {
    op(rows.count, [&] { cuda::scale(device_, rows, factor); });
  }
  void add_to(Rows sum, Rows addend) override {
    op(sum.count, [&] { add(device_, sum, addend, std::nullopt); });
  }
  void add_gated(Rows sum, Rows addend, Rows gate) override {
    op(sum.count, [&] { add(device_, sum, addend, gate); });
  }
  void silu_times(Rows gate, Rows up) override {
    op(gate.count, [&] { cuda::silu_times(device_, gate, up); });
  }
  void norm_and_rotate(Heads heads, Vector gamma, float epsilon, Rows angles, RotaryPairs pairs) override {
    op(angles.count, [&] { cuda::norm_and_rotate(device_, heads, on_gpu(gamma), epsilon, angles, pairs); });
  }
  void store_kv(const KvLayer& cache, Heads keys, Heads values, std::size_t first_position) override {
    op(keys.rows.count, [&] { cuda::store_kv(device_, cache, keys, values, first_position); });
  }
  void attend(Heads out, Heads queries, const std::optional<Heads>& gates, const KvLayer& cache,
              std::size_t first_position) override {
    op(out.rows.count, [&] { cuda::attend(device_, out, queries, gates, cache, first_position); });
  }

  void delta_net(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& p) override {
    op(out.count, [&] {
      cuda::delta_net(device_, out, gate, recurrence,
                      {p.shape, on_gpu(p.conv), on_gpu(p.decay_rate), on_gpu(p.decay_bias), on_gpu(p.norm), p.epsilon});
    });
  }

  void experts(Rows out, Rows in, Rows scores, const Experts& experts) override {
    op(in.count, [&] {
      using enum Mixture::Part;
      Experts held = experts;
      for (MatrixStack* stack : {&held.gate, &held.up, &held.down}) {
        stack->first.data = find_held(stack->bytes());
        if (!stack->first.data) return offload_.experts(out, in, scores, experts);
      }
      Mixture mixture(device_, in, scores, held);
      mixture.multiply({{{gate, held.gate}, {up, held.up}}}, {});
      mixture.activate();
      mixture.multiply({{{down, held.down}}}, {});
      mixture.combine(out, {}, std::nullopt);
    });
  }

  void sample(std::span<Pick> picks, Rows logits, const SamplingRule& rule) override {
    op(logits.count, [&] { cuda::sample(device_, picks, logits, rule); });
  }

 private:
  struct Held {
    std::size_t bytes = 0;
    Memory memory;
  };

  void op(std::size_t rows, const auto& launch) {
    device_.scratch.release_all();
    device_.queue.begin_op(rows);
    launch();
    device_.queue.end_op();
  }

  // Null unless the GPU holds all of it.
  [[nodiscard]] const std::byte* find_held(std::span<const std::byte> host) const {
    const auto after = held_.upper_bound(host.data());
    if (after == held_.begin()) return nullptr;
    const auto& [start, held] = *std::prev(after);
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(host.data()) - reinterpret_cast<std::uintptr_t>(start);
    return offset + host.size() <= held.bytes ? held.memory.get() + offset : nullptr;
  }

  // One that the GPU does not hold is sent with the op.
  [[nodiscard]] Vector on_gpu(Vector host) {
    if (host.empty()) return host;
    if (const std::byte* held = find_held(std::as_bytes(host)))
      return {reinterpret_cast<const float*>(held), host.size()};
    const Rows copy = device_.scratch.rows(1, host.size());
    cuda::upload(device_, copy, as_row(host.data(), host.size_bytes()));
    return {copy.data, host.size()};
  }

  const Setup setup_;
  const std::unique_ptr<cpu::BackEnd> cpu_;
  Device device_;
  std::map<const std::byte*, Held> held_;  // By their address on the host.
  Uploader uploader_;
  Offload offload_{device_, *cpu_, uploader_};
  std::vector<float> embedded_;
  std::vector<Projection> held_projections_;
  std::vector<Projection> other_projections_;
};
}  // namespace

std::unique_ptr<BackEnd> open(const Setup& setup) { return std::make_unique<CudaKernels>(setup); }
}  // namespace kernels::cuda
