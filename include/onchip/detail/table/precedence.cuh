// The order that breaks ties between placements. This header also compiles without CUDA.
#pragma once

namespace onchip::detail {

/// The earlier placement wins a tie, since it takes fewer resources from the rest of the kernel.
enum class precedence : unsigned char { global, param, constant, shared, replicated, texture };

}  // namespace onchip::detail
