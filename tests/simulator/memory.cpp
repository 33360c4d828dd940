// The simulated runtime's memory functions. Device memory is on the heap, for AddressSanitizer.
#include <builtins.hpp>
#include <cstdlib>
#include <cstring>

#include "machine.hpp"

using namespace simulator;

namespace {

void* allocate(context& here, std::size_t bytes, cudaMemoryType type) {
  constexpr std::size_t capacity = std::size_t{1} << 32;
  void* memory = nullptr;
  require(bytes <= capacity && posix_memalign(&memory, model::texture_alignment, bytes) == 0,
          cudaErrorMemoryAllocation);
  std::memset(memory, poison, bytes);
  here.allocations[memory] = {bytes, type, std::shared_ptr<void>(memory, std::free)};
  return memory;
}

allocation release(context& here, const void* memory) {
  auto node = here.allocations.extract(memory);
  require(!node.empty());
  return std::move(node.mapped());
}

cudaError_t allocate_now(void** memory, std::size_t bytes, cudaMemoryType type) {
  return call([&](machine&, context& here) {
    forbid_unless_relaxed(here);
    *memory = allocate(here, bytes, type);
  });
}

cudaError_t enqueue_work(cudaStream_t stream, const CUstream_st::work& work) {
  return call([&](machine&, context& here) { submit(here, stream, work); });
}

}  // namespace

void simulator::remove_memory_pools() {
  call([](machine&, context& here) { here.has_memory_pools = false; });
}

void simulator::declare_symbol(const void* placeholder, void* on_device, std::size_t bytes) {
  call([&](machine&, context& here) {
    here.symbols[placeholder] = {static_cast<std::byte*>(on_device), bytes};
  });
}

cudaError_t cudaMalloc(void** devPtr, size_t size) {
  return allocate_now(devPtr, size, cudaMemoryTypeDevice);
}

cudaError_t cudaHostAlloc(void** pHost, size_t size, unsigned /*flags*/) {
  return allocate_now(pHost, size, cudaMemoryTypeHost);
}

cudaError_t cudaFree(void* devPtr) {
  return call([&](machine& all, context& here) {
    forbid_unless_relaxed(here);
    finish_all(all, here);
    if (devPtr != nullptr) release(here, devPtr);
  });
}

cudaError_t cudaFreeHost(void* ptr) { return cudaFree(ptr); }

cudaError_t cudaMallocAsync(void** devPtr, size_t size, cudaStream_t hStream) {
  return call([&](machine&, context& here) {
    require(here.has_memory_pools, cudaErrorNotSupported);
    const bool captured = find_stream(here, hStream).capturing.has_value();
    if (!captured) forbid_unless_relaxed(here);
    *devPtr = allocate(here, size, cudaMemoryTypeDevice);
    here.allocations[*devPtr].captured = captured;
  });
}

// All pools are alike, so a handle only has to differ from null.
cudaError_t cudaMemPoolCreate(cudaMemPool_t* memPool, const cudaMemPoolProps* /*poolProps*/) {
  return call([&](machine& all, context& here) {
    require(here.has_memory_pools, cudaErrorNotSupported);
    forbid_unless_relaxed(here);
    *memPool = reinterpret_cast<cudaMemPool_t>(&all);
  });
}

cudaError_t cudaMemPoolSetAttribute(cudaMemPool_t memPool, cudaMemPoolAttr /*attr*/,
                                    void* /*value*/) {
  return call([&](machine&, context&) { require(memPool != nullptr); });
}

cudaError_t cudaMallocFromPoolAsync(void** ptr, size_t size, cudaMemPool_t /*memPool*/,
                                    cudaStream_t stream) {
  return cudaMallocAsync(ptr, size, stream);
}

// The queued work owns the memory, which therefore lasts until the work has run, or as long as a
// graph holds the work.
cudaError_t cudaFreeAsync(void* devPtr, cudaStream_t hStream) {
  return call([&](machine&, context& here) {
    if (find_stream(here, hStream).capturing) {
      require(here.allocations.contains(devPtr) && here.allocations[devPtr].captured);
    } else {
      forbid_unless_relaxed(here);
    }
    submit(here, hStream, [freed = release(here, devPtr)] {
      std::memset(freed.memory.get(), poison, freed.bytes);
    });
  });
}

cudaError_t cudaPointerGetAttributes(cudaPointerAttributes* attributes, const void* ptr) {
  return call([&](machine& all, context&) {
    *attributes = {};
    for (const auto& device : all.devices) {
      for (const auto& [start, one] : device->allocations) {
        const auto offset =
            reinterpret_cast<std::uintptr_t>(ptr) - reinterpret_cast<std::uintptr_t>(start);
        if (offset < one.bytes) attributes->type = one.type;
      }
    }
  });
}

cudaError_t cudaMemcpyAsync(void* dst, const void* src, size_t count, cudaMemcpyKind /*kind*/,
                            cudaStream_t stream) {
  return enqueue_work(
      stream, [=] { std::copy_n(static_cast<const char*>(src), count, static_cast<char*>(dst)); });
}

cudaError_t cudaMemcpy2DAsync(void* dst, size_t dpitch, const void* src, size_t spitch,
                              size_t width, size_t height, cudaMemcpyKind /*kind*/,
                              cudaStream_t stream) {
  return enqueue_work(stream, [=] {
    for (size_t row = 0; row < height; ++row) {
      std::memcpy(static_cast<char*>(dst) + row * dpitch,
                  static_cast<const char*>(src) + row * spitch, width);
    }
  });
}

cudaError_t cudaMemcpy(void* dst, const void* src, size_t count, cudaMemcpyKind kind) {
  cudaMemcpyAsync(dst, src, count, kind, nullptr);
  return cudaStreamSynchronize(nullptr);
}

cudaError_t cudaMemsetAsync(void* devPtr, int value, size_t count, cudaStream_t stream) {
  return enqueue_work(stream, [=] { std::memset(devPtr, value, count); });
}

cudaError_t cudaMemset(void* devPtr, int value, size_t count) {
  return cudaMemsetAsync(devPtr, value, count, nullptr);
}

// Unless it was declared, a `__constant__` symbol is the host's own variable, which all devices
// share. Its size is then unknown.

cudaError_t cudaGetSymbolAddress(void** devPtr, const void* symbol) {
  return call([&](machine&, context& here) {
    *devPtr =
        here.symbols.contains(symbol) ? here.symbols[symbol].data() : const_cast<void*>(symbol);
  });
}

cudaError_t cudaGetSymbolSize(size_t* size, const void* symbol) {
  return call([&](machine&, context& here) {
    require(here.symbols.contains(symbol), cudaErrorInvalidSymbol);
    *size = here.symbols[symbol].size();
  });
}

// A texture object is destroyed at once, so a pending kernel that uses it reads freed memory.

cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, cudaChannelFormatKind f) {
  return {x, y, z, w, f};
}

cudaError_t cudaCreateTextureObject(cudaTextureObject_t* pTexObject,
                                    const cudaResourceDesc* pResDesc,
                                    const cudaTextureDesc* /*pTexDesc*/,
                                    const cudaResourceViewDesc* /*pResViewDesc*/) {
  return call([&](machine&, context& here) {
    forbid_unless_relaxed(here);
    const auto address = reinterpret_cast<std::uintptr_t>(pResDesc->res.linear.devPtr);
    require(address % model::texture_alignment == 0);
    auto made = std::make_unique<cudaResourceDesc>(*pResDesc);
    *pTexObject = reinterpret_cast<cudaTextureObject_t>(made.get());
    here.textures[*pTexObject] = std::move(made);
  });
}

cudaError_t cudaDestroyTextureObject(cudaTextureObject_t texObject) {
  return call([&](machine&, context& here) { require(here.textures.erase(texObject) == 1); });
}
