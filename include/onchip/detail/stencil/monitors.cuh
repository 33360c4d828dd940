// A run's observer and its stopping rule, as the kernel receives them.
#pragma once

#include <onchip/detail/stencil/field.cuh>

namespace onchip::detail {

/// The steps and the rectangle of cells for which an observer is called.
struct observer_window {
  unsigned every = 1;
  int left = 0;
  int top = 0;
  int right = field<char>::max_size;  // one past the last
  int bottom = field<char>::max_size;
};

struct no_functor {};

template <class Functor>
struct observer_state {
  Functor functor;
  observer_window window;
};

template <class Measure>
struct stop_rule {
  Measure measure;
  double tolerance;
  unsigned check_every;
};

}  // namespace onchip::detail
