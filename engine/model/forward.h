// The forward pass of every supported architecture, for any back end and any number of rows.
#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <vector>

#include "engine/model/activations.h"
#include "engine/model/state_layout.h"
#include "engine/steps.h"
#include "engine/token.h"

namespace engine {
using kernels::Rows;

// A model on a back end.
struct Network {
  const Hyperparameters& shape;
  const Weights& weights;
  kernels::Kernels& kernels;
  StateLayout layout;
};

struct SnapshotTarget {
  std::size_t position;  // From the batch's first position to its end.
  float* snapshot;
};

// Some consecutive tokens, and the memory that their pass reads and writes.
struct Batch {
  std::size_t first_position = 0;
  std::vector<TokenId> tokens;
  std::span<const kernels::Pick> guesses;  // They stand for the last tokens, which the host may not know yet.
  std::vector<std::byte*> pages;
  std::size_t first_wanted = 0;  // The caller reads no hidden state of an earlier row.

  // The rest concerns recurrent models alone.
  const float* snapshot = nullptr;   // Null for the start of the text.
  std::vector<const float*> replay;  // Log rows, from the snapshot up to the first position.
  std::vector<SnapshotTarget> saves;
  std::vector<float*> log;  // To be filled, for the last tokens of the batch.
};

// Owns its activations, so that it can wait between two ops while another pass runs. It does one thing at a time.
class Pass {
 public:
  explicit Pass(const Network& network) : network_(network), k_(network.kernels), a_{network.kernels} {}

  // Runs the trunk. It also fills the MTP layer's KV, where the pair (h[t−1], x[t]) has position t.
  Steps run(const Batch& batch);
  // The final hidden states of the last `run`, one for each token. Unwanted ones may be left unset.
  [[nodiscard]] Rows hidden() const { return hidden_; }
  // Valid until the next call. If some tokens are `wanted`, the others' logits may be left unset.
  [[nodiscard]] Rows logits(Rows hidden, const Matrix& head, std::span<const TokenId> wanted = {});
  // A copy in the host's memory, with no gaps between the rows.
  [[nodiscard]] Floats read(Rows rows) const;
  [[nodiscard]] kernels::Kernels& kernels() const { return k_; }

  // Keeps one hidden state through later runs.
  void carry(const float* hidden);
  [[nodiscard]] Rows carried() const { return carried_; }

  // Runs the MTP layer on a batch of one token that follows `hidden`, which may be the last `drafted`.
  Steps draft(const Batch& batch, Rows hidden);
  [[nodiscard]] Rows drafted() const { return drafted_; }
  // Room for a round's drafts. Its contents survive only a call that asks for no more than an earlier one.
  [[nodiscard]] std::span<kernels::Pick> guesses(std::size_t count);

 private:
  void begin(const Batch& batch);
  [[nodiscard]] std::size_t first_needed_row() const;
  void drop_rows_before(std::size_t first);
  void keep_hidden(Rows before_and_after);
  void combine_for_mtp(Rows hidden);

  Steps layer(const LayerWeights& w, std::size_t slot, std::size_t first_needed = 0);
  Steps attention(const AttentionWeights& w, const Floats& norm, std::size_t slot, std::size_t first_needed);
  void store_keys_and_values(const AttentionWeights& w, const Floats& norm, std::size_t slot,
                             const std::optional<kernels::Projection>& beside = std::nullopt);
  Steps delta_net(const DeltaNetWeights& w, const Floats& norm, std::size_t slot);
  void recur(Rows out, Rows gate, Rows inputs, const DeltaNetWeights& w, std::size_t slot);
  Steps feed_forward(const FeedForwardWeights& w, const Floats& norm);
  void mixture(const MixtureWeights& w, const Floats& norm);

  void embed(const Matrix& table);
  void scale(Rows rows, float factor);
  void project_stream(std::initializer_list<kernels::Projection> projections, const Floats& norm);
  void add_projected(const Matrix& weights, Rows in, kernels::Vector bias = {});
  [[nodiscard]] kernels::KvLayer kv_layer(std::size_t slot) const;
  [[nodiscard]] std::size_t hidden_bytes() const { return shape_.width * sizeof(float); }

  const Network& network_;
  const Hyperparameters& shape_ = network_.shape;
  kernels::Kernels& k_;
  Activations a_;
  const Batch* batch_ = nullptr;
  std::size_t first_position_ = 0;  // Of the rows that are still being worked on.
  std::size_t rows_ = 0;
  Rows stream_, normed_, update_, angles_, hidden_, drafted_, carried_;
  Floats host_angles_;
  kernels::Memory guesses_;
  std::size_t most_guesses_ = 0;
};

// The final hidden state of the token before the batch. Null for a plain transformer and at the start of the text.
[[nodiscard]] const float* hidden_before(const Batch& batch, const StateLayout& layout);
}  // namespace engine
