#include "inspect/rules/shapes.hpp"

#include <fnmatch.h>

#include <algorithm>

#include "inspect/names.hpp"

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
/// In one with parameters, a `*` is a pointer and no wildcard.
bool is_called(const std::string& name, std::string_view mangled, const std::string& demangled) {
  const std::string plain = demangled.substr(demangled.starts_with("void ") ? 5 : 0);
  if (name == mangled || name == demangled || name == plain || plain.starts_with(name + "("))
    return true;
  const auto matches = [&](const std::string& pattern, const std::string& text) {
    return fnmatch(replace_all(pattern, "[", "\\[").c_str(), text.c_str(), 0) == 0;
  };
  const bool has_arguments = is_one_of('<', name);
  const std::string pattern = has_arguments ? name + "(*" : name;
  const std::string text = has_arguments ? plain : template_name(demangled);
  return !is_one_of('(', name) && (matches(pattern, text) || matches("*::" + pattern, text));
}

}  // namespace

std::vector<block_shape> launches_of(const launch_shapes& all, const std::string& demangled) {
  if (all.contains(demangled)) return all.at(demangled);
  const auto next =
      all.lower_bound(demangled + '(');  // the stub of an extern "C" kernel has parameters
  return next != all.end() && next->first.starts_with(demangled + '(') ? next->second
                                                                       : std::vector<block_shape>();
}

candidate_shapes shapes_for(const ptx::module& module, const ptx::function& kernel,
                            const std::string& demangled, const given_shapes& given,
                            std::set<std::string>& names_used) {
  std::optional<block_shape> named;
  for (const auto& [name, shape] : given.by_kernel) {
    if (!is_called(name, kernel.name, demangled)) continue;
    names_used.insert(name);
    named = shape;
  }
  if (named) return {shape_origin::option, {*named}};
  if (kernel.required_shape) return {shape_origin::attribute, {*kernel.required_shape}};
  if (given.for_all) return {shape_origin::option, {*given.for_all}};

  // Launch bounds give a number of threads, and say nothing of how they are arranged.
  const unsigned dimensions = dimensions_used(module, kernel);
  const std::optional<block_shape>& bounds = kernel.largest_shape;
  if (bounds && (dimensions == 1 || bounds->threads() != bounds->x))
    return {shape_origin::attribute, {*bounds}};
  if (dimensions == 1) return {shape_origin::guess, {{usual_threads}}, block_shape{64}};
  const unsigned threads = bounds ? bounds->threads() : usual_threads;
  const auto arranged = [&](unsigned x, unsigned z) {
    x = std::min(x, threads);
    z = dimensions == 3 && threads >= x * z ? z : 1;
    return block_shape{x, threads / x / z, z};
  };
  return {shape_origin::guess,
          {arranged(32, 2),
           dimensions == 3 ? arranged(4, std::clamp(threads / 16, 1U, 64U)) : arranged(16, 1)},
          arranged(2, 1)};
}

}  // namespace onchip::cli::rules
