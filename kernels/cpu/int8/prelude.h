// All that the headers of this folder need from outside it. A unit includes this before it switches on its instruction
// set, which must not reach an inline function that other units share; then it includes those headers in order.
#pragma once

#include <hwy/base.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <new>
#include <utility>

#include "kernels/cpu/int8/product.h"
#include "kernels/cpu/kv_page.h"
#include "kernels/grids.h"
#include "kernels/kv_plane.h"

#if HWY_ARCH_X86_64
#include <immintrin.h>
#elif HWY_ARCH_ARM_A64
#include <arm_neon.h>
#endif
