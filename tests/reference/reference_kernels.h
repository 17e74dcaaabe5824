// Plain loops in exact arithmetic, against which the back ends are tested.
#pragma once

#include "kernels/kernels.h"

namespace kernels {
[[nodiscard]] std::unique_ptr<Kernels> make_reference_kernels();
}  // namespace kernels
