// Moves the dense weights and the head out of the model's file, into the layout that the CPU reads fastest. Experts
// stay mapped: they are most of the model, and the system must be able to drop them.
#pragma once

#include "engine/model/weights.h"
#include "engine/steps.h"
#include "kernels/cpu/cpu_kernels.h"

namespace engine {
// Jobs may run between any two steps, and give the same bits. `weights` must lie in a mapped file.
Steps repack_weights(kernels::cpu::BackEnd& cpu, const Weights& weights);
}  // namespace engine
