// Takes the place of measure.cu where there is no CUDA compiler.
#include <stdexcept>

#include "measure/measure.hpp"

namespace onchip::cli {

std::string why_no_gpu() { return "onchip was built without a CUDA compiler"; }

rates measure(table_shape /*table*/, const std::vector<std::uint32_t>& /*indices*/) {
  throw std::logic_error(why_no_gpu());
}

}  // namespace onchip::cli
