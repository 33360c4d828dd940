// How a winner is picked from measured times. Plain C++, shared with the command-line tool.
#pragma once

namespace onchip::detail {

/// Who wins a tie: the placement that takes least from the rest of the kernel comes first.
enum class precedence : unsigned char { global, param, constant, shared, replicated, texture };

/// Times this close to the fastest tie with it.
inline constexpr double tie_margin = 0.03;

#ifndef __CUDACC_RTC__

/// The index of the winner. A row has `seconds`, which is 0 if it did not run, and a `rank`.
/// Returns `rows.size()` if none ran.
template <class Rows>
auto winner(const Rows& rows) {
  double fastest = 0;
  for (const auto& row : rows) {
    if (row.seconds > 0 && (fastest == 0 || row.seconds < fastest)) fastest = row.seconds;
  }
  auto best = rows.size();
  for (decltype(best) i = 0; i < rows.size(); ++i) {
    const bool ties = rows[i].seconds > 0 && rows[i].seconds <= fastest * (1 + tie_margin);
    if (ties && (best == rows.size() || rows[i].rank < rows[best].rank)) best = i;
  }
  return best;
}

#endif

}  // namespace onchip::detail
