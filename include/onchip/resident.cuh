// A persistent kernel whose shared memory the host can read and write, and whose stages it can
// call.
#pragma once

#include <memory>
#include <onchip/detail/chain/state.hpp>
#include <onchip/detail/chain/steps.hpp>
#include <onchip/detail/core/errors.hpp>
#include <onchip/detail/resident/client.hpp>
#include <onchip/detail/resident/options.hpp>
#include <onchip/detail/resident/plan.hpp>
#include <onchip/detail/resident/ticket.hpp>
#include <vector>

namespace onchip {
namespace detail {
struct resident_access;  // for tests
}  // namespace detail

/// Serves commands on a state, one at a time and in order, from any number of host threads. The
/// kernel saves the state and exits when idle, when its lease ends and when anything else uses the
/// state; the next command launches it again.
///
/// Stages are written as for a chain. One that declares a type `request` also takes a
/// `const request&`, and one that declares `reply` takes a zeroed `reply&`. Both are in shared
/// memory.
template <class... Ts, class... Steps>
class resident<state<Ts...>, Steps...> {
  template <std::size_t I>
  using host_type = typename state<Ts...>::template host_type<I>;

  template <class Stage>
  using replies = std::conditional_t<std::is_void_v<detail::reply_t<Stage>>, void,
                                     std::vector<detail::in_vector<detail::reply_t<Stage>>>>;

  /// The placeholder for the request of a stage that takes none.
  struct empty_request {};

  template <class Stage>
  using given = std::conditional_t<std::is_void_v<detail::request_t<Stage>>, empty_request,
                                   detail::request_t<Stage>>;

  template <class Stage>
  static given<Stage> no_request() {
    static_assert(std::is_void_v<detail::request_t<Stage>>, "onchip: this stage takes a request");
    return {};
  }

 public:
  /// Launches nothing yet. Throws a `refusal` if the blocks cannot all be resident.
  explicit resident(state<Ts...>& tiles, const Steps&... stages)
      : resident(tiles, resident_options{}, stages...) {}

  resident(state<Ts...>& tiles, const resident_options& options, const Steps&... stages)
      : blocks_(tiles.blocks()), tiles_(detail::state_access::tiles(tiles)) {
    detail::state_storage& storage = detail::state_access::storage(tiles);
    storage.require_device();
    if (storage.holder != nullptr && storage.holder->has_failed()) storage.detach_holder();
    if (storage.holder != nullptr) {
      throw error(cudaErrorInvalidValue,
                  "the state has a resident kernel already; give that one all the stages");
    }
    if constexpr (detail::are_resident_stages<Steps...>()) {
      storage.throw_if_failed(tiles.stream());
      const detail::relaxed_capture relaxed;
      client_ = std::make_shared<detail::client>(
          detail::plan_resident_kernel(tiles, options, stages...), options, storage);
    }
  }

  resident(resident&&) noexcept = default;

  resident& operator=(resident&& other) noexcept {
    resident taken(std::move(other));
    std::swap(blocks_, taken.blocks_);
    std::swap(tiles_, taken.tiles_);
    std::swap(client_, taken.client_);
    return *this;
  }

  /// Lets the last command finish and the kernel save, but waits for one timeout at most.
  ~resident() {
    if (client_ != nullptr) client_->close("the resident kernel was destroyed");
  }

  /// Replaces a block's array `I`.
  template <std::size_t I = 0, class Integer>
  void write(Integer block, detail::input_values<host_type<I>> values) {
    detail::require_equal_size(size_of<I>(), values.size());
    write<I>(block, 0, values);
  }

  /// Replaces the elements of a block's array `I` from `first` on.
  template <std::size_t I = 0, class Integer, class Index>
  void write(Integer block, Index first, detail::input_values<host_type<I>> values) {
    std::string copy;
    const char* const bytes = client().host_bytes_of(values, copy);
    in_chunks<I>(detail::opcode::write, block, first, values.size(),
                 [&](const auto& lock, detail::command chunk, unsigned done) {
                   client_->run(lock, chunk, bytes + done, {});
                 });
  }

  template <std::size_t I = 0, class Integer>
  [[nodiscard]] std::vector<host_type<I>> read(Integer block) {
    return read<I>(block, 0, size_of<I>());
  }

  template <std::size_t I = 0, class Integer, class Index, class Count>
  [[nodiscard]] std::vector<host_type<I>> read(Integer block, Index first, Count count) {
    auto values = detail::zeroed_vector<host_type<I>>(
        detail::checked_size(count, 0, size_of<I>(), "the number of elements"));
    auto* const bytes = reinterpret_cast<char*>(values.data());
    in_chunks<I>(detail::opcode::read, block, first, values.size(),
                 [&](const auto& lock, detail::command chunk, unsigned done) {
                   client_->run(lock, chunk, nullptr, {bytes + done, chunk.bytes()});
                 });
    return values;
  }

  /// Runs the stage on all blocks, and returns the reply of each.
  template <class Stage>
  replies<Stage> call(const given<Stage>& asked = no_request<Stage>()) {
    return run<Stage, replies<Stage>>(detail::command::all_blocks, asked);
  }

  /// Runs the stage on one block.
  template <class Stage, class Integer>
  detail::reply_t<Stage> call_on(Integer block, const given<Stage>& asked = no_request<Stage>()) {
    return run<Stage, detail::reply_t<Stage>>(single_block<Stage>(block), asked);
  }

  /// Like `call`, but does not wait for the reply. It does wait for the previous command.
  template <class Stage>
  ticket<replies<Stage>> submit(const given<Stage>& asked = no_request<Stage>()) {
    return start<Stage, replies<Stage>>(detail::command::all_blocks, asked);
  }

  template <class Stage, class Integer>
  ticket<detail::reply_t<Stage>> submit_on(Integer block,
                                           const given<Stage>& asked = no_request<Stage>()) {
    return start<Stage, detail::reply_t<Stage>>(single_block<Stage>(block), asked);
  }

  /// Stops the kernel now. Work on the state's stream then finds the state saved, and the next
  /// command waits for that work. `chain` and the state's own calls do this automatically.
  void park() { client().park(); }

  /// How often the kernel has been launched.
  [[nodiscard]] unsigned long long launches() const { return client().launches(); }

 private:
  friend struct detail::resident_access;

  template <class Stage>
  static constexpr unsigned number_of() {
    static_assert(
        (unsigned{std::is_same_v<Stage, typename detail::functor_of<Steps>::type>} + ... + 0) == 1,
        "onchip: a call names a functor that the resident kernel was given exactly once");
    unsigned number = 0;
    (void)((++number, std::is_same_v<Stage, typename detail::functor_of<Steps>::type>) || ...);
    return number - 1;
  }

  template <class Stage, class Integer>
  [[nodiscard]] unsigned single_block(Integer block) const {
    static_assert(
        !((std::is_same_v<Stage, typename detail::functor_of<Steps>::type> &&
           detail::is_collective<Steps, Ts...>) ||
          ...),
        "onchip: a stage that takes an onchip::grid& runs on all blocks; use call or submit");
    return checked_block(block);
  }

  template <class Integer>
  [[nodiscard]] unsigned checked_block(Integer block) const {
    return detail::checked_size(block, 0, blocks_ - 1, "the number of a block");
  }

  template <std::size_t I>
  [[nodiscard]] unsigned size_of() const {
    return tiles_.template get<I>().in_global.size;
  }

  [[nodiscard]] detail::client& client() const {
    if (client_ == nullptr)
      throw error(cudaErrorInvalidValue, "the resident kernel was moved from");
    return *client_;
  }

  /// Splits a copy into commands under one lock, so no other thread's command comes between them.
  template <std::size_t I, class Integer, class Index, class Copy>
  void in_chunks(detail::opcode what, Integer block, Index first, std::size_t count, Copy copy) {
    const unsigned to = checked_block(block);
    const unsigned start = detail::checked_size(first, 0, size_of<I>(), "the first element");
    if (count > size_of<I>() - start) {
      throw error(cudaErrorInvalidValue, detail::text(count, " elements from ", start,
                                                      " on reach past the array's ", size_of<I>()));
    }
    constexpr unsigned width = sizeof(host_type<I>);
    const unsigned max_bytes = client().max_bytes_of(what);
    const unsigned bytes = static_cast<unsigned>(count) * width;
    const detail::client::command_lock held(client());
    for (unsigned done = 0; done < bytes; done += max_bytes) {
      copy(held,
           detail::command::to(what, I, to, bytes - done < max_bytes ? bytes - done : max_bytes,
                               start * width + done),
           done);
    }
  }

  template <class Stage>
  static detail::command command_for(unsigned block) {
    return detail::command::to(
        detail::opcode::call, number_of<Stage>(), block,
        static_cast<unsigned>(detail::message_bytes<detail::request_t<Stage>>()));
  }

  /// `Result` is a reply, a vector of them, or void.
  template <class Stage, class Result>
  [[nodiscard]] Result zeroed() const {
    if constexpr (std::is_same_v<Result, detail::reply_t<Stage>>) {
      return detail::zeroed<Result>();
    } else {
      return detail::zeroed_vector<typename Result::value_type>(blocks_);
    }
  }

  template <class Stage, class Result>
  [[nodiscard]] detail::destination destination_of(unsigned block, Result* result) const {
    void* data = result;
    if constexpr (!std::is_same_v<Result, detail::reply_t<Stage>>) data = result->data();
    return {data, static_cast<unsigned>(detail::message_bytes<detail::reply_t<Stage>>()),
            block == detail::command::all_blocks ? blocks_ : 1};
  }

  template <class Stage, class Result>
  Result run(unsigned block, const given<Stage>& asked) {
    const auto into = [&](Result* result) {
      const detail::client::command_lock held(client());
      client_->run(held, command_for<Stage>(block), &asked, destination_of<Stage>(block, result));
    };
    if constexpr (std::is_void_v<Result>) {
      into(nullptr);
    } else {
      Result result = zeroed<Stage, Result>();
      into(&result);
      return result;
    }
  }

  template <class Stage, class Result>
  ticket<Result> start(unsigned block, const given<Stage>& asked) {
    std::shared_ptr<Result> result;
    if constexpr (!std::is_void_v<Result>)
      result = std::make_shared<Result>(zeroed<Stage, Result>());
    detail::destination target = destination_of<Stage>(block, result.get());
    target.owner = result;
    const detail::client::command_lock held(client());
    return {client_, client_->submit(held, command_for<Stage>(block), &asked, std::move(target)),
            result};
  }

  unsigned blocks_;
  detail::tuple<detail::tile<Ts>...> tiles_;
  std::shared_ptr<detail::client> client_;
};

template <class... Ts, class... Steps>
resident(state<Ts...>&, const Steps&...) -> resident<state<Ts...>, Steps...>;

template <class... Ts, class... Steps>
resident(state<Ts...>&, const resident_options&, const Steps&...)
    -> resident<state<Ts...>, Steps...>;

}  // namespace onchip
