// Which GGUF tensor is made from which of a checkpoint's, and how. The conventions are those of llama.cpp's converter.
#pragma once

#include <vector>

#include "engine/convert/config.h"
#include "engine/convert/safetensors.h"
#include "engine/gguf/writer.h"

namespace engine {
struct TensorPlan {
  std::vector<GgufTensorSource> tensors;  // They read from the checkpoint, which must outlive them.
  bool has_mtp = false;
};

// Throws support::Error if a tensor is missing, has another shape than the config implies, or is left over.
[[nodiscard]] TensorPlan plan_tensors(const CheckpointConfig& config, const Safetensors& checkpoint,
                                      kernels::WeightType matrix_type);
}  // namespace engine
