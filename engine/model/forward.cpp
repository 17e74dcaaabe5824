#include "engine/model/forward.h"

#include <algorithm>
#include <cmath>

namespace engine {
namespace {
using kernels::Heads;

// Attention over a long context is cut into steps, though never below the rows that share the cost of reading a page.
constexpr std::size_t least_attention_rows = 6;
}  // namespace

const float* hidden_before(const Batch& batch, const StateLayout& layout) {
  if (!batch.replay.empty()) return batch.replay.back() + layout.log_hidden;
  return batch.snapshot ? batch.snapshot + layout.snapshot_hidden : nullptr;
}

Steps Pass::run(const Batch& batch) {
  const Weights& w = network_.weights;
  begin(batch);
  const Rows all_hidden = a_.hidden.shaped(rows_ + 1, shape_.width);
  hidden_ = all_hidden.slice(1, rows_);
  if (const float* before = hidden_before(batch, network_.layout)) {
    k_.copy(all_hidden[0], before, hidden_bytes());
  } else {
    k_.clear(all_hidden[0], hidden_bytes());
  }

  embed(w.embedding);
  scale(stream_, shape_.multipliers.embedding);
  for (std::size_t i = 0; i < shape_.layers(); ++i) {
    const std::size_t first_needed = i + 1 == shape_.layers() ? first_needed_row() : 0;
    co_yield layer(w.layers[i], network_.layout.slots[i], first_needed);
  }
  k_.rms_norm(hidden_.slice(hidden_.count - rows_, rows_), stream_, w.final_norm, shape_.epsilon);
  keep_hidden(all_hidden);

  // Later drafts need only this layer's keys and values, so the rest of it is skipped.
  if (!w.mtp) co_return;
  combine_for_mtp(all_hidden.slice(0, rows_));
  store_keys_and_values(std::get<AttentionWeights>(w.mtp->layer.mixer), w.mtp->layer.mixer_norm,
                        network_.layout.attention_layers);
}

Steps Pass::draft(const Batch& batch, Rows hidden) {
  const MtpWeights& w = *network_.weights.mtp;
  begin(batch);
  combine_for_mtp(hidden);
  co_yield layer(w.layer, network_.layout.attention_layers);
  drafted_ = a_.drafted.shaped(rows_, shape_.width);
  k_.rms_norm(drafted_, stream_, w.final_norm, shape_.epsilon);
}

std::span<kernels::Pick> Pass::guesses(std::size_t count) {
  if (count > most_guesses_) {
    guesses_ = k_.allocate_guesses(count);
    most_guesses_ = count;
  }
  return {reinterpret_cast<kernels::Pick*>(guesses_.get()), count};
}

Rows Pass::logits(Rows hidden, const Matrix& head, std::span<const TokenId> wanted) {
  const Rows logits = a_.logits.shaped(hidden.count, head.outputs);
  wanted.empty() ? k_.project({{{logits, head}}}, hidden) : k_.project_some(logits, head, wanted, hidden);
  scale(logits, shape_.multipliers.logits);
  return logits;
}

Floats Pass::read(Rows rows) const {
  Floats values(rows.count * rows.width);
  k_.finish();
  for (std::size_t r = 0; r < rows.count; ++r)
    k_.download(std::as_writable_bytes(std::span(values).subspan(r * rows.width, rows.width)), rows[r]);
  return values;
}

void Pass::carry(const float* hidden) {
  carried_ = a_.carried.shaped(1, shape_.width);
  k_.copy(carried_.data, hidden, hidden_bytes());
}

// x = W_fc · [N_e(E[token]) ; N_h(h)]
void Pass::combine_for_mtp(Rows hidden) {
  const MtpWeights& w = *network_.weights.mtp;
  const Rows pair = a_.first.shaped(rows_, 2 * shape_.width);
  embed(w.embedding);
  k_.rms_norm(pair.columns(0, shape_.width), stream_, w.embedding_norm, shape_.epsilon);
  k_.rms_norm(pair.columns(shape_.width, shape_.width), hidden, w.hidden_norm, shape_.epsilon);
  k_.project({{{stream_, w.combine}}}, pair);
}

// x += Mix(N(x));  x += FFN(N(x))
Steps Pass::layer(const LayerWeights& w, std::size_t slot, std::size_t first_needed) {
  if (const auto* weights = std::get_if<AttentionWeights>(&w.mixer)) {
    co_yield attention(*weights, w.mixer_norm, slot, first_needed);
  } else {
    co_yield delta_net(std::get<DeltaNetWeights>(w.mixer), w.mixer_norm, slot);
  }
  co_yield Pause{};

  if (const auto* weights = std::get_if<MixtureWeights>(&w.feed_forward)) {
    mixture(*weights, w.feed_forward_norm);
  } else {
    co_yield feed_forward(std::get<FeedForwardWeights>(w.feed_forward), w.feed_forward_norm);
  }
  co_yield Pause{};
}

// x += W_o · (softmax(q·k / √d) v ⊙ σ(gate))
Steps Pass::attention(const AttentionWeights& w, const Floats& norm, std::size_t slot, std::size_t first_needed) {
  const Heads queries{a_.first.shaped(rows_ - first_needed, w.query.outputs), shape_.heads, shape_.head_size,
                      shape_.query_stride()};
  const kernels::Projection to_queries{queries.rows, w.query, w.query_bias};
  if (first_needed == 0) {
    store_keys_and_values(w, norm, slot, to_queries);
  } else {
    store_keys_and_values(w, norm, slot);
    drop_rows_before(first_needed);
    project_stream({to_queries}, norm);
  }
  k_.norm_and_rotate(queries, w.query_norm, shape_.epsilon, angles_, shape_.architecture.rotary_pairs);
  scale(queries.rows, shape_.multipliers.query);

  const Heads attended{a_.second.shaped(rows_, w.output.inputs), shape_.heads, shape_.head_size};
  const std::size_t row_cost = 2 * w.output.inputs * (first_position_ + rows_);
  const std::size_t step =
      least_attention_rows *
      std::max<std::size_t>(k_.batch_limits().attention_multiply_adds / row_cost / least_attention_rows, 1);
  for (std::size_t first = 0; first < rows_; first += step) {
    co_yield Pause{};
    const std::size_t count = std::min(step, rows_ - first);
    std::optional<Heads> gates;
    if (shape_.architecture.attention_gate) {
      gates = queries.slice(first, count);
      gates->rows.data += shape_.head_size;
    }
    k_.attend(attended.slice(first, count), queries.slice(first, count), gates, kv_layer(slot),
              first_position_ + first);
  }
  co_yield Pause{};
  add_projected(w.output, attended.rows, w.output_bias);
}

void Pass::store_keys_and_values(const AttentionWeights& w, const Floats& norm, std::size_t slot,
                                 const std::optional<kernels::Projection>& beside) {
  const Heads keys{a_.second.shaped(rows_, w.key.outputs), shape_.kv_heads, shape_.head_size};
  const Heads values{a_.third.shaped(rows_, w.value.outputs), shape_.kv_heads, shape_.head_size};
  const kernels::Projection to_keys{keys.rows, w.key, w.key_bias};
  const kernels::Projection to_values{values.rows, w.value, w.value_bias};
  beside ? project_stream({to_keys, to_values, *beside}, norm) : project_stream({to_keys, to_values}, norm);
  k_.norm_and_rotate(keys, w.key_norm, shape_.epsilon, angles_, shape_.architecture.rotary_pairs);
  k_.store_kv(kv_layer(slot), keys, values, first_position_);
}

// x += W_out · (N(DeltaRule(Conv(W_qkv·x), W_a·x, W_b·x)) ⊙ SiLU(W_z·x))
Steps Pass::delta_net(const DeltaNetWeights& w, const Floats& norm, std::size_t slot) {
  const kernels::DeltaNetShape& shape = shape_.delta_net;
  const Rows inputs = a_.first.shaped(rows_, shape.input_width());
  const Rows gate = a_.second.shaped(rows_, shape.value_width());
  const Rows out = a_.third.shaped(rows_, shape.value_width());
  project_stream({{inputs.columns(shape.channels(), shape.value_heads), w.alpha},
                  {inputs.columns(shape.channels() + shape.value_heads, shape.value_heads), w.beta},
                  {inputs.columns(0, shape.channels()), w.qkv},
                  {gate, w.gate}},
                 norm);
  co_yield Pause{};
  recur(out, gate, inputs, w, slot);
  co_yield Pause{};
  add_projected(w.output, out);
}

// Picks this layer's part out of the batch's snapshots and log rows.
void Pass::recur(Rows out, Rows gate, Rows inputs, const DeltaNetWeights& w, std::size_t slot) {
  const Batch& batch = *batch_;
  const std::size_t in_snapshot = slot * shape_.delta_net.state_floats();
  const std::size_t in_log = slot * inputs.width;
  std::vector<const float*> rows;
  rows.reserve(batch.replay.size() + rows_);
  for (const float* row : batch.replay) rows.push_back(row + in_log);
  for (std::size_t r = 0; r < rows_; ++r) rows.push_back(inputs[r]);
  std::vector<kernels::StateSave> saves;
  saves.reserve(batch.saves.size());
  for (const auto& [position, snapshot] : batch.saves) {
    saves.push_back({batch.replay.size() + position - batch.first_position, snapshot + in_snapshot});
  }
  k_.delta_net_and_log(out, gate, {batch.snapshot ? batch.snapshot + in_snapshot : nullptr, rows, saves},
                       {shape_.delta_net, w.conv, w.decay_rate, w.decay_bias, w.norm, shape_.epsilon},
                       {batch.log, in_log, inputs.slice(rows_ - batch.log.size(), batch.log.size())});
}

// x += W_down · (SiLU(W_gate·x) ⊙ W_up·x)
Steps Pass::feed_forward(const FeedForwardWeights& w, const Floats& norm) {
  const Rows gate = a_.first.shaped(rows_, w.gate.outputs);
  const Rows up = a_.second.shaped(rows_, w.up.outputs);
  project_stream({{gate, w.gate}, {up, w.up}}, norm);
  k_.silu_times(gate, up);
  co_yield Pause{};
  add_projected(w.down, gate);
}

// x += Σ π_e · FFN_e(x) + σ(w_s·x) · FFN_shared(x)
void Pass::mixture(const MixtureWeights& w, const Floats& norm) {
  kernels::MixtureLayer layer{{norm, shape_.epsilon}, w.router, w.experts, std::nullopt, shape_.multipliers.residual};
  // The spare columns keep each row aligned, which cuBLAS's quick kernels need.
  kernels::MixtureRoom room{normed_, update_, a_.third.shaped(rows_, shape_.experts + 4)};
  if (w.shared) {
    const FeedForwardWeights& expert = w.shared->expert;
    layer.shared = {expert.gate, expert.up, expert.down, w.shared->gate};
    room.gate = a_.first.shaped(rows_, expert.gate.outputs);
    room.up = a_.second.shaped(rows_, expert.up.outputs);
  }
  k_.add_mixture(stream_, room, layer);
}

void Pass::embed(const Matrix& table) {
  const std::size_t known = rows_ - batch_->guesses.size();
  if (known > 0) k_.embed(stream_.slice(0, known), table, std::span(batch_->tokens).first(known));
  if (known < rows_) k_.embed_guesses(stream_.slice(known, rows_ - known), rows_for_drafts(table), batch_->guesses);
}

void Pass::scale(Rows rows, float factor) {
  if (factor != 1) k_.scale(rows, factor);
}

void Pass::project_stream(std::initializer_list<kernels::Projection> projections, const Floats& norm) {
  k_.norm_and_project(projections, normed_, stream_, {norm, shape_.epsilon});
}

void Pass::add_projected(const Matrix& weights, Rows in, kernels::Vector bias) {
  k_.project_onto(stream_, {update_, weights, bias}, in, shape_.multipliers.residual);
}

void Pass::begin(const Batch& batch) {
  batch_ = &batch;
  first_position_ = batch.first_position;
  rows_ = batch.tokens.size();
  stream_ = a_.stream.shaped(rows_, shape_.width);
  normed_ = a_.normed.shaped(rows_, shape_.width);
  update_ = a_.update.shaped(rows_, shape_.width);
  angles_ = a_.angles.shaped(rows_, shape_.rope.size);
  const std::vector<double>& frequencies = network_.weights.rotary_frequencies;
  host_angles_.resize(rows_ * angles_.stride);
  const Rows angles{host_angles_.data(), rows_, angles_.width, angles_.stride};
  for (std::size_t r = 0; r < rows_; ++r) {
    for (std::size_t j = 0; j < frequencies.size(); ++j) {
      const double angle = static_cast<double>(batch.first_position + r) * frequencies[j];
      angles[r][j] = static_cast<float>(shape_.rope.magnitude * std::cos(angle));
      angles[r][frequencies.size() + j] = static_cast<float>(shape_.rope.magnitude * std::sin(angle));
    }
  }
  k_.upload(angles_.data, std::as_bytes(std::span(host_angles_)));
}

// Of a row whose hidden state nobody reads, the last layer need give only the keys and values. MTP reads them all.
std::size_t Pass::first_needed_row() const {
  if (network_.weights.mtp) return 0;
  std::size_t first = std::min(batch_->first_wanted, rows_ - batch_->log.size());
  for (const SnapshotTarget& save : batch_->saves) {
    if (save.position > first_position_) first = std::min(first, save.position - first_position_ - 1);
  }
  return first;
}

void Pass::drop_rows_before(std::size_t first) {
  first_position_ += first;
  rows_ -= first;
  for (Rows* rows : {&stream_, &normed_, &update_, &angles_}) *rows = rows->slice(first, rows_);
}

void Pass::keep_hidden(Rows before_and_after) {
  const StateLayout& layout = network_.layout;
  for (const auto& [position, snapshot] : batch_->saves) {
    k_.copy(snapshot + layout.snapshot_hidden, before_and_after[position - batch_->first_position], hidden_bytes());
  }
  k_.scatter(batch_->log, layout.log_hidden, hidden_.slice(hidden_.count - batch_->log.size(), batch_->log.size()));
}

kernels::KvLayer Pass::kv_layer(std::size_t slot) const {
  const StateLayout::KvSlot& kv = network_.layout.kv_slots[slot];
  return {kv.shape, batch_->pages, kv.offset};
}
}  // namespace engine
