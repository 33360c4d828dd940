"""onchip::staged inside a CuPy RawKernel: the CRC-32 of many messages, checked against zlib."""

import zlib

import cupy
import numpy

import onchip

# The table is in static shared memory, so the launch needs no byte count.
KERNEL = r"""
#include <onchip/staged.cuh>

__shared__ onchip::staged<unsigned, 256, onchip::place::replicated<>> table;

extern "C" __global__ void crc32(const unsigned* entries, const unsigned* words, unsigned length,
                                 unsigned count, unsigned* crcs) {
  table.load(entries);  // by every thread, so before the return
  const unsigned me = blockIdx.x * blockDim.x + threadIdx.x;
  if (me >= count) return;
  unsigned crc = ~0U;
  for (unsigned k = 0; k < length; ++k) {
    crc ^= words[size_t{k} * count + me];
    for (int byte = 0; byte < 4; ++byte) crc = table[crc & 255] ^ crc >> 8;
  }
  crcs[me] = ~crc;
}
"""


def shift_out_a_byte(crc: int) -> int:
    for _ in range(8):
        crc = crc >> 1 ^ (crc & 1) * 0xEDB88320
    return crc


def main() -> None:
    crc32 = cupy.RawKernel(KERNEL, "crc32", options=("-std=c++17", f"-I{onchip.include_dir()}"))
    for finding in onchip.inspect(crc32, block=512)["findings"]:
        raise SystemExit(f"Line {finding['line']} is slow: {finding['message']}")
    length, count = 256, 100_000
    words = cupy.random.randint(2**32, size=(length, count), dtype=cupy.uint32)  # a column each
    entries = cupy.array([shift_out_a_byte(byte) for byte in range(256)], dtype=cupy.uint32)
    crcs = cupy.empty(count, dtype=cupy.uint32)
    arguments = (entries, words, numpy.uint32(length), numpy.uint32(count), crcs)
    crc32(((count + 511) // 512,), (512,), arguments)
    if crcs.tolist() != [zlib.crc32(message.tobytes()) for message in words.get().T]:
        raise SystemExit("A checksum is wrong.")
    print("The checksums are right, and no read of the table has a bank conflict.")


if __name__ == "__main__":
    main()
