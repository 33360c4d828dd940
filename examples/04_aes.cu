// AES-128 in counter mode. The kernel, in aes.cuh, is written once; this tunes where its tables go.
#include <iostream>
#include <onchip/tune.cuh>

#include "aes.cuh"
#include "device_array.cuh"

int main() try {
  const unsigned blocks = 1 << 22;
  cudaStream_t stream = cudaStreamPerThread;
  const device_array<uint4> out(blocks);
  const aes::round_keys keys = aes::expand(aes::fips197::key);
  const aes::counting_from counter{aes::fips197::plaintext};

  const onchip::table<std::uint32_t, aes::table_entries> tables(aes::make_tables(), stream);
  const auto run = [&](auto placed) {
    onchip::launch({onchip::one_wave, 1024, stream}, aes::keystream{}, placed, keys, counter,
                   out.data(), blocks);
  };
  const auto report = onchip::tune(tables, stream, run, onchip::repeatable);
  std::cout << report;

  out.poison();
  tables.visit(report.best(), stream, run);
  const std::vector<uint4> keystream = out.read();
  bool right = aes::same(keystream[0], aes::fips197::ciphertext);
  for (unsigned i = 0; i < blocks; i += 65'537) {
    right &= aes::same(keystream[i], aes::encrypt_on_host(counter(i), keys));
  }
  std::cout << "The keystream " << (right ? "agrees" : "disagrees") << " with FIPS 197.\n";
  return right ? 0 : 1;
} catch (const std::exception& problem) {
  std::cerr << problem.what() << '\n';
  return 1;
}
