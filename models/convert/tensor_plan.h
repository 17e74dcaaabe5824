// Which GGUF tensor is made from which of a checkpoint's, and how. The conventions are those of llama.cpp's converter.
#pragma once

#include <vector>

#include "engine/gguf/writer.h"
#include "models/convert/config.h"
#include "models/convert/safetensors.h"

namespace models {
struct TensorPlan {
  std::vector<engine::GgufTensorSource> tensors;  // They read from the checkpoint, which must outlive them.
  bool has_mtp = false;
};

// Throws support::Error if a tensor is missing, has another shape than the config implies, or is left over.
[[nodiscard]] TensorPlan plan_tensors(const CheckpointConfig& config, const Safetensors& checkpoint,
                                      kernels::WeightType matrix_type);
}  // namespace models
