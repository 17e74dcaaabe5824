#include "engine/placement/device.h"

#include <fmt/core.h>

#include <algorithm>
#include <new>

#include "engine/placement/parts.h"
#include "kernels/kv_plane.h"
#include "support/error.h"
#include "support/os/hardware.h"
#include "support/text/byte_size.h"

namespace engine {
namespace {
namespace cuda = kernels::cuda;

// Left free for the desktop, a browser and the editor, unless engine.vram_mib says how much to take.
constexpr std::size_t headroom_bytes = std::size_t{768} << 20;
constexpr const char* outgrown = "the model outgrew its plan for the GPU's memory";

Device on_cpu(const Model& model, const EngineOptions& options, std::optional<std::string> gpu_unused) {
  std::unique_ptr<kernels::cpu::BackEnd> cpu = kernels::cpu::make_back_end(options.threads);
  const StateLayout layout(model.shape(), model.weights(), *cpu, options.kv);
  HostPlan plan = plan_host(model.shape(), model.weights(), layout, options.threads, support::memory());
  kernels::cpu::BackEnd* const same = cpu.get();
  return {.kernels = std::move(cpu), .cpu = same, .host_plan = std::move(plan), .gpu_unused = std::move(gpu_unused)};
}

cuda::Usage usage_of(const Model& model, const EngineOptions& options) {
  const Hyperparameters& shape = model.shape();
  cuda::Usage usage{.heads = shape.heads, .rotary_pairs = shape.architecture.rotary_pairs};
  const StateLayout layout(shape, model.weights(), options.kv, kernels::kv_page_bytes);
  for (const StateLayout::KvSlot& slot : layout.kv_slots) {
    if (std::ranges::count(usage.kv, slot.shape.type, &kernels::KvShape::type) == 0) usage.kv.push_back(slot.shape);
  }
  const auto types_of = [](const kernels::Experts& e) {
    return std::tuple(e.gate.first.type, e.up.first.type, e.down.first.type);
  };
  for (const Part& part : parts_of(model.weights())) {
    for (const Matrix& matrix : part.matrices) {
      const auto known = std::ranges::find(usage.matrices, matrix.type, &Matrix::type);
      if (known == usage.matrices.end()) {
        usage.matrices.push_back(matrix);
      } else if (known->outputs < matrix.outputs) {
        *known = matrix;
      }
    }
    if (part.experts && std::ranges::count(usage.experts, types_of(*part.experts), types_of) == 0)
      usage.experts.push_back(*part.experts);
  }
  for (const LayerWeights& layer : model.weights().layers) {
    if (const auto* w = std::get_if<DeltaNetWeights>(&layer.mixer))
      usage.delta_net = {shape.delta_net, w->conv, w->decay_rate, w->decay_bias, w->norm, shape.epsilon};
  }
  return usage;
}

Device on_gpu(const cuda::Gpu& found, const Model& model, const EngineOptions& options) {
  const std::size_t automatic = found.free_bytes - std::min(found.free_bytes, headroom_bytes);
  const Plan plan = plan_placement(model.shape(), model.weights(), options,
                                   std::min(options.device.vram_bytes.value_or(automatic), found.free_bytes));
  std::unique_ptr<cuda::BackEnd> gpu = cuda::open({.gpu = found,
                                                   .threads = options.threads,
                                                   .memory_bytes = plan.allocated_bytes(),
                                                   .scratch_bytes = plan.scratch_bytes,
                                                   .transfer_bytes = plan.transfer_bytes,
                                                   .chunk_rows = plan.chunk_rows});
  gpu->check_against_cpu(usage_of(model, options));
  cuda::BackEnd* const same = gpu.get();
  return {.kernels = std::move(gpu), .gpu = same, .plan = plan};
}

void upload(cuda::BackEnd& gpu, const Model& model, const Plan& plan, const std::function<void(double)>& progress) {
  const std::vector<Part> parts = parts_of(model.weights());
  std::vector<kernels::Experts> cached;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    const Part& part = parts[i];
    for (const Bytes vector : part.vectors) gpu.hold(vector);
    if (i < plan.first_layer) continue;
    for (const Matrix& matrix : part.matrices) gpu.hold(matrix.bytes());
    if (part.experts && i >= plan.first_expert_layer) {
      if (plan.caches_experts()) {
        cached.push_back(*part.experts);
      } else {
        for (const Bytes range : part.expert_ranges()) gpu.hold(range);
      }
    }
    progress(static_cast<double>(i) / static_cast<double>(parts.size()));
  }
  if (plan.embeds_drafts) {
    for (const Bytes range : draft_embeddings(model.weights())) gpu.hold(range);
  }
  if (!cached.empty()) gpu.cache_experts(cached, plan.expert_bytes);
}

MemoryFit fit_of(const Model& model, const Device& device) {
  if (!device.plan) return device.host_plan->fit;
  return {.bound = fmt::format("the GPU has {} to spare", support::byte_size(device.plan->budget_bytes)),
          .remedy = "close what else uses the GPU or raise engine.vram_mib",
          .trained_tokens = model.shape().context_tokens,
          .cache_bytes = device.plan->state_bytes,
          .paged_bytes = paged_beside(*device.plan, model.weights(), support::memory())};
}
}  // namespace

ModelInfo describe(const Model& model, const Device& device, const EngineOptions& options) {
  const StateLayout layout(model.shape(), model.weights(), *device.kernels, options.kv);
  return {.name = std::string(model.file().string("general.name").value_or(options.model.stem().string())),
          .architecture = std::string(model.shape().architecture.name),
          .back_end = device.kernels->description(),
          .context_tokens = device.context_tokens(),
          .file_bytes = model.file().file_bytes(),
          .weight_bytes_per_token = model.bytes_per_token(),
          .kv_bytes_per_token = layout.page_bytes / kernels::page_tokens,
          .state_bytes = layout.snapshot_bytes,
          .drafts_with_mtp = model.weights().mtp.has_value(),
          .gpu_unused = device.gpu_unused,
          .memory = fit_of(model, device),
          .sampling = advised_sampling(model.file())};
}

Device fall_back(const Model& model, const EngineOptions& options, const std::string& cause) {
  return on_cpu(model, options,
                support::Error(cause,
                               "the CPU has taken over; restart to try the GPU again, and if this "
                               "repeats, report it with the output of `foretype doctor`")
                    .what());
}

Device open_device(const Model& model, const EngineOptions& options) {
  using enum DeviceOptions::Kind;
  const DeviceOptions& wish = options.device;
  bool worth_saying = wish.kind == cuda || support::has_nvidia_gpu();
  try {
    if (wish.kind == cpu) throw support::Error("engine.device is `cpu`", "set it to `auto` to use the GPU");
    if (wish.gpu_layers == 0) throw support::Error("engine.gpu_layers is 0", "unset it to use the GPU");
    const kernels::cuda::Gpu found = kernels::cuda::find_gpu(wish.gpu.value_or(0));
    worth_saying = true;
    return on_gpu(found, model, options);
  } catch (const support::Error& error) {
    return on_cpu(model, options, worth_saying ? std::optional<std::string>(error.what()) : std::nullopt);
  } catch (const kernels::DeviceError& error) {
    return worth_saying ? fall_back(model, options, error.what()) : on_cpu(model, options, std::nullopt);
  } catch (const std::bad_alloc&) {
    return fall_back(model, options, outgrown);
  }
}

void load_weights(Device& device, const Model& model, const EngineOptions& options,
                  const std::function<void(double)>& progress) {
  const double reading = device.gpu ? 0.5 : 1;
  const auto report = [&](double share) {
    if (progress) progress(share);
  };
  model.page_in(options.threads, [&](double share) { report(reading * share); });
  if (!device.gpu) return;
  try {
    upload(*device.gpu, model, *device.plan, [&](double share) { report(reading + (1 - reading) * share); });
  } catch (const kernels::DeviceError& error) {
    device = fall_back(model, options, error.what());
  } catch (const std::bad_alloc&) {
    device = fall_back(model, options, outgrown);
  }
  report(1);
}
}  // namespace engine
