// A future for the reply to a submitted call.
#pragma once

#include <memory>
#include <onchip/detail/resident/client.hpp>
#include <type_traits>
#include <utility>

namespace onchip {

template <class State, class... Steps>
class resident;

/// A ticket may outlive later commands and its `resident`. If it is dropped, the call still runs.
template <class Result>
class ticket {
 public:
  /// Does not block. Throws if the kernel has failed.
  [[nodiscard]] bool ready() const { return client().has_reply(number_); }

  /// Waits as `call` does. After a timeout it may be called again.
  Result get() const {  // NOLINT(modernize-use-nodiscard): it may be called just to wait
    client().await(number_);
    if constexpr (!std::is_void_v<Result>) return *result_;
  }

 private:
  template <class State, class... Steps>
  friend class resident;

  ticket(std::shared_ptr<detail::client> from, unsigned long long number,
         std::shared_ptr<Result> result)
      : client_(std::move(from)), number_(number), result_(std::move(result)) {}

  [[nodiscard]] detail::client& client() const {
    if (client_ == nullptr) throw error(cudaErrorInvalidValue, "the ticket was moved from");
    return *client_;
  }

  std::shared_ptr<detail::client> client_;
  unsigned long long number_;
  std::shared_ptr<Result> result_;
};

}  // namespace onchip
