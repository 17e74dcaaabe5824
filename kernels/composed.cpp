// The ops that a back end need not implement, since others add up to them.
#include <algorithm>

#include "kernels/kernels.h"

namespace kernels {
void Kernels::norm_and_project(std::span<const Projection> projections, Rows normed, Rows in, const Norm& norm) {
  rms_norm(normed, in, norm.gamma, norm.epsilon);
  project(projections, normed);
}

void Kernels::project_some(Rows out, const Matrix& weights, std::span<const std::int32_t> /*outputs*/, Rows in) {
  project({{{out, weights}}}, in);
}

void Kernels::project_onto(Rows sum, const Projection& projection, Rows in, float factor) {
  project({&projection, 1}, in);
  if (factor != 1) scale(projection.out, factor);
  add_to(sum, projection.out);
}

void Kernels::delta_net_and_log(Rows out, Rows gate, const Recurrence& recurrence, const DeltaNetParameters& parameters,
                                const Log& log) {
  delta_net(out, gate, recurrence, parameters);
  scatter(log.to, log.offset, log.rows);
}

void Kernels::add_mixture(Rows stream, const MixtureRoom& room, const MixtureLayer& layer) {
  const Rows scores = room.routing.columns(0, layer.router.outputs);
  norm_and_project({{{scores, layer.router}}}, room.normed, stream, layer.norm);
  experts(room.update, room.normed, scores, layer.experts);
  if (layer.factor != 1) scale(room.update, layer.factor);
  add_to(stream, room.update);
  if (!layer.shared) return;

  const SharedExpert& shared = *layer.shared;
  const Rows weight = room.routing.columns(scores.width, 1);
  project({{{weight, shared.weight}, {room.gate, shared.gate}, {room.up, shared.up}}}, room.normed);
  silu_times(room.gate, room.up);
  project({{{room.update, shared.down}}}, room.gate);
  add_gated(stream, room.update, weight);
}

void Kernels::embed_guesses(Rows out, const Matrix& table, std::span<const Pick> guesses) {
  finish();
  std::vector<std::int32_t> tokens(guesses.size());
  std::ranges::transform(guesses, tokens.begin(), &Pick::token);
  embed(out, table, tokens);
}
}  // namespace kernels
