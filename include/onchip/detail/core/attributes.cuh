// Function attributes that the library needs and CUDA has no keyword for.
#pragma once

// Hides a function's symbol, so that each shared library keeps its own copy.
//
// nvcc links a CUDA runtime into each shared library, and each runtime knows only its own kernels.
// The dynamic linker would merge the libraries' copies of an inline function, and so pass one
// library's kernel to another's runtime. Mark every function that takes a kernel's address. nvcc
// objects to the attribute on a template, so make a template `static` or always inlined instead.
#ifdef __GNUC__
#define ONCHIP_LOCAL __attribute__((visibility("hidden")))
#else
#define ONCHIP_LOCAL
#endif

// `__forceinline__` for a lambda in device code.
//
// nvcc does not inline a long lambda, even if it has a single caller, and the variables that the
// lambda captures then move from registers to local memory. Mark every lambda that contains user
// code or an unrolled loop over a register array.
#if defined(__CUDACC_RTC__) || (defined(__CUDA_ARCH__) && defined(__GNUC__))
#define ONCHIP_INLINED __attribute__((always_inline))
#else
#define ONCHIP_INLINED
#endif
