// Profiles as JSON, and the ones that are built in.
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

/// With four significant digits, and a line for each trial.
std::string as_json(const profile& found);

/// `name` is h100 or h200.
profile built_in_profile(const std::string& name);

/// `name` is a file, or else that of a built-in profile. Throws `std::runtime_error`, with the name
/// and the cause, unless the profile is whole and serves for an estimate.
profile load_profile(const std::string& name);

/// Those of the built-in H100, whatever files there are.
const unit_rates& default_rates();

/// Those of the profile that --profile names, or else the default.
unit_rates load_rates(const std::optional<std::string>& name);

}  // namespace onchip::cli
