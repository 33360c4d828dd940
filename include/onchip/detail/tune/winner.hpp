// How a winner is picked from measured times. Plain C++, shared with the command-line tool.
#pragma once

namespace onchip::detail {

/// A time within this fraction of the fastest ties with it.
inline constexpr double tie_margin = 0.03;

/// The index of the fastest row that `allowed` accepts; a tie goes to the lowest `rank`. A row's
/// `seconds` is 0 if it did not run. Returns `rows.size()` if none ran.
template <class Rows, class Allowed>
auto winner(const Rows& rows, Allowed allowed) {
  auto best = rows.size();
  const auto ran = [&](auto i) { return rows[i].seconds > 0 && allowed(i); };
  double fastest = 0;
  for (decltype(best) i = 0; i < rows.size(); ++i) {
    if (ran(i) && (fastest == 0 || rows[i].seconds < fastest)) fastest = rows[i].seconds;
  }
  for (decltype(best) i = 0; i < rows.size(); ++i) {
    const bool ties = ran(i) && rows[i].seconds <= fastest * (1 + tie_margin);
    if (ties && (best == rows.size() || rows[i].rank < rows[best].rank)) best = i;
  }
  return best;
}

template <class Rows>
auto winner(const Rows& rows) {
  return detail::winner(rows, [](auto) { return true; });
}

}  // namespace onchip::detail
