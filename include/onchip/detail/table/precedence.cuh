// The order of the placements in a tie. It also compiles without CUDA.
#pragma once

namespace onchip::detail {

/// Who wins a tie: the placement that takes least from the rest of the kernel comes first.
enum class precedence : unsigned char { global, param, constant, shared, replicated, texture };

}  // namespace onchip::detail
