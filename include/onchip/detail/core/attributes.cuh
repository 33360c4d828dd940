// Function attributes that the library needs and CUDA has no keyword for.
#pragma once

// Keeps a function within the shared library that uses it.
//
// nvcc links a CUDA runtime into each shared library, and each runtime knows only its own kernels.
// The dynamic linker would merge the libraries' copies of an inline function, and so hand one
// library's kernel to another's runtime. So every function that takes a kernel's address is marked,
// or, if it is a template, where nvcc objects to the mark, is `static` or always inlined.
#ifdef __GNUC__
#define ONCHIP_LOCAL __attribute__((visibility("hidden")))
#else
#define ONCHIP_LOCAL
#endif

// `__forceinline__` for a lambda in device code.
//
// nvcc stops inlining once a lambda's body is long, even if it has a single caller. Whatever the
// lambda refers to then moves from registers to the stack. So one that holds the user's code, or an
// unrolled loop over registers, is marked.
#if defined(__CUDACC_RTC__) || (defined(__CUDA_ARCH__) && defined(__GNUC__))
#define ONCHIP_INLINED __attribute__((always_inline))
#else
#define ONCHIP_INLINED
#endif
