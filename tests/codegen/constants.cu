// Warp-uniform reads of constants become instruction operands, with no load.
#include <fir.cuh>
#include <onchip/constant.cuh>
#include <permutation.cuh>
#include <scalar.cuh>

#include "instantiate.cuh"

// The manual quotes these lines.
// by_literal: FMUL R{{[0-9]+}}, R{{[0-9]+}}, 2.5
// by_parameter-NOT: {{LDS|BAR}}
// by_parameter: FMUL R{{[0-9]+}}, R{{[0-9]+}}{{(\.reuse)?}}, {{UR[0-9]+|c\[0x0\]}}
// by_shared: STS
// by_shared: BAR.SYNC
// by_shared: LDS
// by_shared: FMUL R{{[0-9]+}}, R{{[0-9]+}}, R{{[0-9]+}}

// The 64 loads are those of the data.
// registers_stay-NOT: {{STL|LDL}}
// registers_stay-COUNT-64: LDG
// registers_stay-NOT: {{STL|LDL|LDG|LDS|c\[0x[34]\]}}
__global__ void registers_stay(unsigned* data) { permute_registers(data, data); }

// unknown_index-NOT: {{STL|c\[0x3\]}}
// unknown_index: LDG.E.U8.CONSTANT
// unknown_index-NOT: {{STL|c\[0x3\]}}
__global__ void unknown_index(unsigned* out) {
  out[threadIdx.x] = onchip::immediate<register_permutation>{}[threadIdx.x];
}

// The filter loads its 33 vectors of samples and nothing else.
// literal_taps-COUNT-33: LDG.E.128
// literal_taps-NOT: {{ LD[GLS]?[. ]}}
// taps_as_operands: FFMA {{.*}}, 0.25,
struct literal_taps : fir::filter {};
struct taps_as_operands : fir::filter {};

// parameter_taps-COUNT-33: LDG.E.128
// parameter_taps-NOT: {{ LD[GLS]?[. ]}}
struct parameter_taps : fir::filter {};

// symbol_taps: c[0x3]
// symbol_taps-NOT: {{ LD[LS]?[. ]|LDG.E R}}
struct symbol_taps : fir::filter {};

// Staged taps are read four at a time.
// shared_taps-COUNT-32: LDS{{(\.U)?}}.128
// shared_taps-NOT: LDS
struct shared_taps : fir::filter {};

// texture_taps: TLD
struct texture_taps : fir::filter {};

// In the user's own kernel too, `load` costs nothing.
// own_kernel-NOT: {{BAR|STL}}
// own_kernel-COUNT-33: LDG.E.128
// own_kernel-NOT: {{BAR| LD[GLS]?[. ]}}
__global__ void own_kernel(
    const __grid_constant__ onchip::placed<float, fir::tap_count, place::param> taps,
    const float4* in, float4* out) {
  fir::filter{}(taps.load(), in, out);
}

__constant__ float symbol[fir::tap_count];

void emit(const onchip::constant_table<symbol>& taps, const float4* in, float4* out) {
  instantiate<literal_taps>(onchip::immediate<fir::decay>{}, in, out);
  instantiate<taps_as_operands>(onchip::immediate<fir::decay>{}, in, out);
  instantiate<parameter_taps>(taps.in<place::param>(), in, out);
  instantiate<symbol_taps>(taps.in<place::constant>(), in, out);
  instantiate<shared_taps>(taps.in<place::shared>(), in, out);
  instantiate<texture_taps>(taps.in<place::texture>(), in, out);
}
