// What can be wrong with the sizes of a `field` or a `volume`.
//
// A view records its fault, and the stencil that is given the view throws. If the view's own
// constructor threw on one MPI rank, the others would enter the collective call and wait for ever.
#pragma once

namespace onchip::detail {

enum class view_fault : unsigned char {
  none,
  width,
  height,
  depth,
  pitch,
  short_pitch,
  partial_cell,
  x_stride,
  slices_overlap,
  slices_too_far,
  short_array,
};

__host__ __device__ constexpr const char* message_of(view_fault fault) {
  switch (fault) {
    case view_fault::none: break;
    case view_fault::width: return "the width of a field or a volume must be from 1 to 2^30";
    case view_fault::height: return "the height of a field or a volume must be from 1 to 2^30";
    case view_fault::depth: return "the depth of a volume must be from 1 to 2^30";
    case view_fault::pitch: return "the pitch of the rows must be from their width to 2^30 cells";
    case view_fault::short_pitch: return "the pitch of the rows is less than their width";
    case view_fault::partial_cell:
      return "a pitch in bytes is no whole number of cells. Allocate rows whose pitch is one";
    case view_fault::x_stride:
      return "the last index of an mdspan is x, so its stride must be 1. View a column-major array "
             "with its indices reversed";
    case view_fault::slices_overlap:
      return "the slices of a volume overlap: their pitch must cover all rows of one";
    case view_fault::slices_too_far:
      return "no device has room for a volume of more than 2^50 cells, with its gaps";
    case view_fault::short_array:
      return "the array has too few elements for the sizes and pitches of its field, volume or "
             "planes";
  }
  return "";
}

}  // namespace onchip::detail
