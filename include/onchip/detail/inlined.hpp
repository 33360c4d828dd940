// What `__forceinline__` is to a function, for a lambda.
//
// nvcc stops inlining once a lambda's body is long, even if it has a single caller. Whatever the
// lambda refers to then moves from registers to the stack. So one that holds the user's code, or an
// unrolled loop over registers, is marked.
#pragma once

#if defined(__CUDA_ARCH__) && defined(__GNUC__)
#define ONCHIP_INLINED __attribute__((always_inline))
#else
#define ONCHIP_INLINED
#endif
