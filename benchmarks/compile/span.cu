// The baseline of the `compile` case: it only includes the header that onchip cannot do without.
#include <cuda/std/span>

int main() {}
