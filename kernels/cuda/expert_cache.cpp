#include "kernels/cuda/expert_cache.h"

#include <algorithm>
#include <tuple>

namespace kernels::cuda {
namespace {
constexpr std::size_t uploads_in_flight = 4;
constexpr std::array parts = {&Experts::gate, &Experts::up, &Experts::down};

std::size_t largest_expert(std::span<const Experts> layers) {
  std::size_t bytes = 1;
  for (const Experts& layer : layers) bytes = std::max(bytes, layer.bytes_each());
  return bytes;
}

auto kind_of(const Experts& experts) {
  return std::tuple(experts.gate.first.type, experts.up.first.type, experts.down.first.type,
                    experts.gate.first.outputs);
}
}  // namespace

const Experts& ExpertCache::Layer::bank() const { return pool->bank; }

ExpertCache::ExpertCache(Device& device, Kernels& host, Uploader& bulk, std::span<const Experts> layers,
                         std::size_t bytes)
    : uploader_(host, uploads_in_flight, largest_expert(layers)) {
  std::map<decltype(kind_of({})), std::vector<Layer*>> kinds;
  std::size_t all_bytes = 0;
  for (const Experts& experts : layers) {
    Layer& layer = layers_[experts.gate.first.data] = {experts, nullptr, std::vector(experts.gate.count, -1)};
    kinds[kind_of(experts)].push_back(&layer);
    all_bytes += experts.gate.count * experts.bytes_each();
  }
  for (const auto& [kind, alike] : kinds) {
    const std::size_t experts = alike.size() * alike.front()->slots.size();
    fill(pools_.emplace_back(), alike, experts * std::min(bytes, all_bytes) / all_bytes, device.heap, bulk);
  }
  bulk.finish();
}

void ExpertCache::fill(Pool& pool, std::span<Layer* const> layers, std::size_t slot_count, Heap& heap, Uploader& bulk) {
  for (std::size_t part = 0; part < parts.size(); ++part) {
    Matrix first = (layers.front()->host.*parts[part]).first;
    pool.memory[part] = heap.allocate(slot_count * first.bytes().size());
    first.data = pool.memory[part].get();
    pool.bank.*parts[part] = {first, slot_count};
  }
  for (Layer* layer : layers) layer->pool = &pool;
  for (std::size_t i = 0; i < slot_count; ++i) {
    const Slot slot{static_cast<int>(i), layers[i % layers.size()], i / layers.size()};
    for (const auto& [to, from] : pieces_for(slot)) bulk.send_all(to, from);
    slot.layer->slots[slot.expert] = slot.index;
    pool.by_index.push_back(pool.by_use.insert(pool.by_use.end(), slot));
  }
}

std::array<Uploader::Piece, 3> ExpertCache::pieces_for(const Slot& slot) {
  std::array<Uploader::Piece, 3> pieces{};
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const std::span<const std::byte> host = (slot.layer->host.*parts[part])[slot.expert].bytes();
    pieces[part] = {slot.layer->pool->memory[part].get() + slot.index * host.size(), host};
  }
  return pieces;
}

ExpertCache::Layer* ExpertCache::find(const Experts& experts) {
  const auto layer = layers_.find(experts.gate.first.data);
  return layer == layers_.end() ? nullptr : &layer->second;
}

void ExpertCache::begin_op() {
  ++op_;
  for (; !arrivals_.empty(); arrivals_.pop_front()) {
    const cudaError_t state = cudaEventQuery(arrivals_.front());
    if (state == cudaErrorNotReady) return;
    check(state, "sending an expert to the GPU");
    const Slot& slot = arriving_.front();
    slot.layer->slots[slot.expert] = slot.index;
    std::list<Slot>& by_use = slot.layer->pool->by_use;
    by_use.splice(by_use.end(), arriving_, arriving_.begin());
  }
}

void ExpertCache::touch(const Layer& layer, std::size_t expert) {
  const auto slot = layer.pool->by_index[layer.slots[expert]];
  slot->last_op = op_;
  layer.pool->by_use.splice(layer.pool->by_use.end(), layer.pool->by_use, slot);
}

bool ExpertCache::admit(Layer& layer, std::size_t expert) {
  std::list<Slot>& by_use = layer.pool->by_use;
  const auto is_it = [&](const Slot& slot) { return slot.layer == &layer && slot.expert == expert; };
  if (arriving_.size() == uploads_in_flight || std::ranges::any_of(arriving_, is_it)) return false;
  if (by_use.empty() || by_use.front().last_op == op_) return false;
  arriving_.splice(arriving_.end(), by_use, by_use.begin());
  Slot& slot = arriving_.back();
  slot.layer->slots[slot.expert] = -1;
  slot.layer = &layer;
  slot.expert = expert;
  arrivals_.push_back(uploader_.send(pieces_for(slot)));
  return true;
}
}  // namespace kernels::cuda
