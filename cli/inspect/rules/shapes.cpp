#include <algorithm>

#include "inspect/names.hpp"
#include "inspect/rules/rules.hpp"

namespace onchip::cli::rules {
namespace {

constexpr unsigned usual_threads = 256;

/// Returns 1, 2 or 3 for the highest dimension of `threadIdx` that the kernel or its callees read.
unsigned dimensions_used(const ptx::module& module, const ptx::function& kernel) {
  unsigned dimensions = 1;
  std::set<const ptx::function*> seen{&kernel};
  for (std::vector<const ptx::function*> pending{&kernel}; !pending.empty();) {
    const ptx::function& code = *pending.back();
    pending.pop_back();
    for (const ptx::operand& used : code.operands) {
      if (used.kind == ptx::operand::form::special &&
          used.id <= static_cast<unsigned>(ptx::special::thread_z)) {
        dimensions = std::max(dimensions, used.id + 1);
      }
      if (used.kind == ptx::operand::form::function &&
          seen.insert(&module.functions[used.id]).second) {
        pending.push_back(&module.functions[used.id]);
      }
    }
  }
  return dimensions;
}

/// A name matches in full, mangled or not, or without parameters, template arguments or namespaces.
bool is_called(const std::string& name, std::string_view mangled, const std::string& demangled) {
  const std::string stem = template_name(demangled);
  const std::string_view plain =
      std::string_view(demangled).substr(demangled.starts_with("void ") ? 5 : 0);
  return name == mangled || name == demangled || name == plain || plain.starts_with(name + "(") ||
         name == stem || stem.ends_with("::" + name);
}

}  // namespace

candidate_shapes shapes_for(const ptx::module& module, const ptx::function& kernel,
                            const std::string& demangled, const given_shapes& given,
                            std::set<std::string>& names_used) {
  std::optional<block_shape> known = kernel.required_shape ? kernel.required_shape : given.for_all;
  for (const auto& [name, shape] : given.by_kernel) {
    if (!is_called(name, kernel.name, demangled)) continue;
    names_used.insert(name);
    known = shape;
  }
  if (known) return {{*known}, {}};

  // Launch bounds give a number of threads, and say nothing of how they are arranged.
  const unsigned dimensions = dimensions_used(module, kernel);
  const std::optional<block_shape>& bounds = kernel.largest_shape;
  if (bounds && (dimensions == 1 || bounds->threads() != bounds->x)) return {{*bounds}, {}};
  if (dimensions == 1) return {{{usual_threads}}, block_shape{64}};
  const unsigned threads = bounds ? bounds->threads() : usual_threads;
  const auto arranged = [&](unsigned x, unsigned z) {
    x = std::min(x, threads);
    z = dimensions == 3 && threads >= x * z ? z : 1;
    return block_shape{x, threads / x / z, z};
  };
  return {{arranged(32, 2),
           dimensions == 3 ? arranged(4, std::clamp(threads / 16, 1U, 64U)) : arranged(16, 1)},
          arranged(2, 1)};
}

}  // namespace onchip::cli::rules
