// Turns mangled C++ names back into the names in the source.
#pragma once

#include <string>
#include <string_view>

namespace onchip::cli {

/// Also removes the namespace that nvcc wraps around internal names. Other text is unchanged.
std::string demangle(std::string_view name);

/// Demangles a variable's name without its enclosing function: `f(int)::tile` gives `tile`.
std::string name_in_source(std::string_view mangled);

/// The name that all instances of a template share: `void ns::f<int>(int*)` gives `ns::f`.
std::string template_name(std::string_view demangled);

}  // namespace onchip::cli
