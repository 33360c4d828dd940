// Keeps a function within the shared library that uses it.
//
// nvcc links a CUDA runtime into each shared library, and each runtime knows only its own kernels.
// The dynamic linker would merge the libraries' copies of an inline function, and so hand one
// library's kernel to another's runtime. So every function that takes a kernel's address is marked,
// or, if it is a template, where nvcc objects to the mark, is `static` or always inlined.
#pragma once

#ifdef __GNUC__
#define ONCHIP_LOCAL __attribute__((visibility("hidden")))
#else
#define ONCHIP_LOCAL
#endif
