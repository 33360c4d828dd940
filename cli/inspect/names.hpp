// Turns mangled C++ names back into the names in the source.
#pragma once

#include <cxxabi.h>

#include <cstdlib>
#include <memory>
#include <string>
#include <string_view>

namespace onchip::cli {

/// Erases each scope that starts with `prefix`, up to and with its `::`.
inline void erase_scopes(std::string& name, std::string_view prefix) {
  for (std::size_t at = 0; (at = name.find(prefix, at)) != std::string::npos;) {
    const std::size_t end = name.find("::", at);
    if (end == std::string::npos) return;
    name.erase(at, end + 2 - at);
  }
}

/// With -rdc, a static name gets a prefix that holds a hash of its file.
inline std::string_view without_file_prefix(std::string_view name) {
  const std::size_t end = name.find("__Z");
  return name.starts_with("__nv_static_") && end != std::string_view::npos ? name.substr(end + 1)
                                                                           : name;
}

/// Also removes the namespace that nvcc wraps around internal names. Other text is unchanged.
inline std::string demangle(std::string_view name) {
  name = without_file_prefix(name);
  std::string text(name);
  if (!name.starts_with("_Z")) return text;  // `f` would be demangled as the type `float`
  const std::unique_ptr<char, decltype(&std::free)> plain(
      abi::__cxa_demangle(text.c_str(), nullptr, nullptr, nullptr), &std::free);
  if (plain) text = plain.get();
  erase_scopes(text, "_INTERNAL_");
  erase_scopes(text, "(anonymous namespace)");
  return text;
}

/// Demangles a variable's name without its enclosing function: `f(int)::tile` gives `tile`.
inline std::string name_in_source(std::string_view mangled) {
  const std::string name = demangle(mangled);
  const std::size_t end = name.rfind("::");
  const bool in_function = without_file_prefix(mangled).starts_with("_ZZ");
  return in_function && end != std::string::npos ? name.substr(end + 2) : name;
}

/// The name that all instances of a template share: `void ns::f<int>(int*)` gives `ns::f`.
inline std::string template_name(std::string_view demangled) {
  std::string stem;
  int depth = 0;
  for (const char c : demangled) {
    if (c == '<' || c == '(' || c == '{') ++depth;
    if (depth == 0) stem += c;
    if ((c == '>' || c == ')' || c == '}') && depth > 0) --depth;
  }
  return stem.starts_with("void ") ? stem.substr(5) : stem;
}

}  // namespace onchip::cli
