#include "sum.cuh"

int sum_in_plugin(int first, int last) {
  return sum_of_ends<onchip::place::shared>(first, 0) +
         sum_of_ends<onchip::place::param>(0, sum_by_stencil(last - 1));
}
