#pragma once

__device__ inline float look_up(const float* table, unsigned index) { return table[index]; }
