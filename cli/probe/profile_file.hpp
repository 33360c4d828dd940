// A profile is the result of `onchip probe`. This folder stores it as JSON, validates it on
// loading, and presents it as text or as an SVG chart. unit_rates.hpp derives from it the
// parameters of the performance model that `advise` and `inspect` use.
#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "measure/profile.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli {

/// Raise it only for a change that an older onchip would misread; a new field needs no new number.
inline constexpr unsigned profile_schema = 1;

inline constexpr std::size_t max_profile_bytes = std::size_t{4} << 20;

/// Writes four significant digits, and one line for each trial.
std::string as_json(const profile& found);

/// `name` is h100 or h200.
profile built_in_profile(const std::string& name);

/// `name` is a file, or else that of a built-in profile. Throws `std::runtime_error`, with the name
/// and the cause, unless the profile is whole and serves for an estimate.
profile load_profile(const std::string& name);

/// The rates of the built-in H100 profile, even if a file is named h100.
const unit_rates& default_rates();

/// The rates of the profile that --profile names, or else `default_rates()`.
unit_rates load_rates(const std::optional<std::string>& name);

std::string as_text(const profile& found);

/// Plots the throughput of 4-byte lookups against the table's size, with a panel for each pattern.
std::string as_svg(const profile& found);

}  // namespace onchip::cli
