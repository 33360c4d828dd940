// Thin slabs, the user's own messages, and errors, which all ranks must throw.
#pragma once

#include <cuda/std/mdspan>
#include <cuda/stream_ref>
#include <limits>

#include "mpi_support.cuh"

namespace stencil_support {

using hash_of_box = scramble<unsigned, 1, true>;

/// A field of 12 columns, both ways, whose layers are `split`.
class ranks : public mpi_test {
 protected:
  auto across(const split_array<unsigned, 2>& cells, boundary kind = boundary::periodic,
              const onchip::allocator_ref& allocator = {}) {
    return onchip::mpi::stencil(allocator, MPI_COMM_WORLD, cells.slab(), onchip::box<1>, kind,
                                stream, hash_of_box{});
  }

  template <class Stencil>
  void expect_a_right_run(Stencil& tested, const split_array<unsigned, 2>& cells, int steps,
                          boundary kind = boundary::periodic) {
    onchip::stencil one(cells.whole(), onchip::box<1>, kind, stream, hash_of_box{});
    one.run(steps, stream);
    one.check();
    delay();
    tested.run(steps, stream);
    EXPECT_TRUE(cells.agree());
  }

  static auto on_last_rank(const std::string& words) {
    return AllOf(HasSubstr(onchip::detail::text("onchip: on rank ", rank_count() - 1, ": ")),
                 HasSubstr(words));
  }

  random_split split{9, 14, random};
  split_array<unsigned, 2> u{{12, split.total(), 1}, split, random, own_random};
};

TEST_F(ranks, may_hold_slabs_as_thin_as_their_ghosts) {
  for (int trial = 0; trial < 8; ++trial) {
    alternate_transport(trial);
    const boundary kind = every_boundary[trial / 2];
    const int least = kind == boundary::mirrored ? 2 : 1;
    const random_split thin(least, least + trial % 2 * 4, random);
    const split_array<unsigned, 2> cells({12, thin.total(), 1}, thin, random, own_random);
    auto tested = across(cells, kind);
    expect_a_right_run(tested, cells, 5, kind);
  }
}

TEST_F(ranks, leave_the_users_messages_alone) {
  alternate_transport(1);
  auto tested = across(u);
  const int next = (my_rank() + 1) % rank_count();
  const int sent[] = {10 + my_rank(), 20 + my_rank()};
  int received[2] = {};
  MPI_Request requests[3];
  MPI_Irecv(&received[0], 1, MPI_INT, MPI_ANY_SOURCE, MPI_ANY_TAG, MPI_COMM_WORLD, &requests[0]);
  expect_a_right_run(tested, u, 9);
  MPI_Isend(&sent[0], 1, MPI_INT, next, 0, MPI_COMM_WORLD, &requests[1]);
  MPI_Isend(&sent[1], 1, MPI_INT, next, 1, MPI_COMM_WORLD, &requests[2]);
  expect_a_right_run(tested, u, 9);
  MPI_Recv(&received[1], 1, MPI_INT, MPI_ANY_SOURCE, 1, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
  MPI_Waitall(3, requests, MPI_STATUSES_IGNORE);
  const int previous = (my_rank() + rank_count() - 1) % rank_count();
  EXPECT_THAT(received, testing::ElementsAre(10 + previous, 20 + previous));
}

TEST_F(ranks, can_be_moved_and_tuned_and_change_streams) {
  auto made = across(u);
  auto tested = std::move(made);
  // NOLINTNEXTLINE(bugprone-use-after-move,clang-analyzer-cplusplus.Move)
  EXPECT_THAT(message_of([&] { made.run(1, stream); }), HasSubstr("moved from"));
  if (on_gpu_or_simulator(1, 0) != 0) tested.tune(stream);
  tested.set_timeout(60);
  expect_a_right_run(tested, u, 3);
  const own_stream other;
  stream = other;
  expect_a_right_run(tested, u, 3);
  tested.run(0, stream);
  EXPECT_TRUE(u.agree());
}

TEST_F(ranks, all_stage_their_messages_if_one_must) {
  alternate_transport(is_last_rank() ? 0 : 1);
  auto tested = across(u);
  EXPECT_TRUE(on_gpu_or_simulator(1, 0) != 0 || !tested.is_cuda_aware());
  expect_a_right_run(tested, u, 9);
}

TEST_F(ranks, free_all_memory_on_the_last_stream) {
  struct watched : measuring_allocator {
    std::vector<cudaStream_t>* freed_on;

    void deallocate(void* memory, std::size_t bytes, cudaStream_t on) const {
      freed_on->push_back(on);
      measuring_allocator::deallocate(memory, bytes, on);
    }
  };
  std::vector<cudaStream_t> freed_on;
  const own_stream last;
  {
    auto tested = across(u, boundary::periodic, watched{{}, &freed_on});
    const onchip::points line({{1, 1}}, stream);
    const device_array<unsigned> trace(1);
    tested.run(1, stream, onchip::record<0>(line, onchip::field(trace.data(), 1, 1)));
    tested.run(0, last);
  }
  EXPECT_THAT(freed_on, AllOf(testing::SizeIs(7), testing::Each(cudaStream_t{last})));
}

// Real pieces have up to 2^30 bytes, so that no count overflows an int.
TEST_F(ranks, send_long_messages_in_pieces) {
  namespace detail = onchip::detail;
  const auto bytes_of = [](int rank) {
    return random_cells<unsigned char>(
        400, 1, static_cast<unsigned>(rank + rank_count()) % static_cast<unsigned>(rank_count()));
  };
  for (int trial = 0; trial < 2; ++trial) {
    alternate_transport(trial);
    const device_array<unsigned char> halos(bytes_of(my_rank()));
    unsigned char* const first = halos.data();
    detail::halo_exchange exchange(MPI_COMM_WORLD, detail::says_cuda_aware(), 200, 33, stream);
    detail::deferred_error problem;
    exchange.start_after(stream);
    exchange.trade({{0, first, first + 200, 100}, {1, first + 100, first + 300, 100}}, stream,
                   problem);
    problem.throw_on_all(MPI_COMM_WORLD);
    std::vector<unsigned char> wanted = bytes_of(my_rank());
    std::copy_n(bytes_of(my_rank() - 1).begin() + 100, 100, wanted.begin() + 200);
    std::copy_n(bytes_of(my_rank() + 1).begin(), 100, wanted.begin() + 300);
    EXPECT_EQ(halos.read(), wanted);
  }
  std::vector<int> ones(10, 1);
  detail::all_reduce(MPI_COMM_WORLD, ones.data(), ones.size(), MPI_INT, MPI_SUM, 4);
  EXPECT_THAT(ones, testing::Each(rank_count()));
}

TEST_F(ranks, all_throw_for_a_bad_argument_of_one_and_lose_nothing) {
  auto tested = across(u);
  EXPECT_THAT(message_of([&] { tested.run(is_last_rank() ? -1 : 1, stream); }),
              on_last_rank("the number of steps is -1"));
  EXPECT_THAT(message_of([&] { tested.set_steps_per_trade(is_last_rank() ? 0 : 1); }),
              on_last_rank("between trades is 0"));
  EXPECT_THAT(message_of<onchip::refusal>([&] {
                tested.set_plan(onchip::stencil_plan{is_last_rank() ? stencil_method::streamed
                                                                    : stencil_method::per_step});
              }),
              on_last_rank("cannot run"));
  EXPECT_THAT(message_of([&] {
                onchip::mpi::collectively(MPI_COMM_WORLD, [] {
                  if (is_last_rank()) throw std::runtime_error("the user's own");
                });
              }),
              on_last_rank("the user's own"));
  expect_a_right_run(tested, u, 5);
}

TEST_F(ranks, all_throw_for_a_bad_slab_or_boundary_of_one) {
  using onchip::field;
  unsigned* const data = u.slab().data();
  const field good(data, 3, 3);
  const auto with = [&](const field<unsigned>& slab,
                        const onchip::boundaries<unsigned>& sides = boundary::clamped) {
    return message_of([&] {
      onchip::mpi::stencil(MPI_COMM_WORLD, is_last_rank() ? slab : good, onchip::box<1>,
                           is_last_rank() ? sides : boundary::clamped, cuda::stream_ref(stream),
                           hash_of_box{});
    });
  };
  using columns = cuda::std::mdspan<unsigned, cuda::std::dextents<int, 2>, cuda::std::layout_left>;
  EXPECT_THAT(with({data, 3, -1}), on_last_rank("the height of a field"));
  EXPECT_THAT(with({data, 3, 0}), on_last_rank("the height of a field"));
  EXPECT_THAT(with({data, 3, 3, onchip::pitch_cells(2)}), on_last_rank("less than their width"));
  EXPECT_THAT(with({data, 3, 3, onchip::pitch_bytes(13)}), on_last_rank("no whole number"));
  EXPECT_THAT(with({cuda::std::span(data, 8), 3, 3}), on_last_rank("too few elements"));
  EXPECT_THAT(with(columns(data, 3, 3)), on_last_rank("its stride must be 1"));
  EXPECT_THAT(with({nullptr, 3, 3}), on_last_rank("cells is null"));
  EXPECT_THAT(with(good, {boundary::clamped, 5}), on_last_rank("nothing would read it"));
}

TEST_F(ranks, all_throw_for_a_thin_slab) {
  auto tested = across(u);
  tested.set_steps_per_trade(split.thinnest());
  EXPECT_THAT(message_of([&] { tested.set_steps_per_trade(split.thinnest() + 1); }),
              HasSubstr("is thinner than its ghost layers"));
  EXPECT_EQ(tested.steps_per_trade(), split.thinnest());
  expect_a_right_run(tested, u, 2 * split.thinnest() + 1);
}

TEST_F(ranks, all_throw_if_one_has_no_memory) {
  struct rationed {
    int left;

    void* allocate(std::size_t bytes, cudaStream_t on) {
      if (is_last_rank() && left-- == 0) throw std::bad_alloc();
      return onchip::pool_allocator::allocate(bytes, on);
    }

    static void deallocate(void* memory, std::size_t bytes, cudaStream_t on) {
      onchip::pool_allocator::deallocate(memory, bytes, on);
    }
  };
  // The interior and the edges each take a state and a buffer, and the edges also their arrays.
  for (int allowed = 0; allowed < 5; ++allowed) {
    EXPECT_THAT(message_of([&] { across(u, boundary::periodic, rationed{allowed}); }),
                on_last_rank("out of memory"));
  }
  auto tested = across(u, boundary::periodic, rationed{5});
  expect_a_right_run(tested, u, 3);
}

TEST_F(ranks, all_throw_if_they_disagree) {
  if (rank_count() == 1) GTEST_SKIP() << "it takes two";
  auto tested = across(u);
  EXPECT_THAT(message_of([&] { tested.run(1 + my_rank(), stream); }),
              HasSubstr("disagree on the number of steps, which is from 1 to"));
  EXPECT_THAT(message_of([&] { is_last_rank() ? tested.set_timeout(1) : tested.run(1, stream); }),
              HasSubstr("disagree on which function"));
  EXPECT_THAT(message_of([&] { tested.run(1, stream, my_rank()); }),
              HasSubstr("disagree on the first step"));
  EXPECT_THAT(message_of([&] { tested.set_steps_per_trade(1 + my_rank()); }),
              HasSubstr("disagree on the steps between trades"));
  EXPECT_THAT(message_of([&] { across(u, is_last_rank() ? boundary::fixed : boundary::periodic); }),
              HasSubstr("disagree on the boundaries"));
  EXPECT_THAT(message_of([&] {
                onchip::mpi::stencil(MPI_COMM_WORLD, u.slab(), onchip::box<1>,
                                     {boundary::fixed, static_cast<unsigned>(my_rank())}, stream,
                                     hash_of_box{});
              }),
              HasSubstr("disagree on the fixed values"));
  EXPECT_THAT(message_of([&] {
                onchip::mpi::stencil(MPI_COMM_WORLD,
                                     onchip::field(u.slab().data(), 3 + my_rank(), 3),
                                     onchip::box<1>, boundary::fixed, stream, hash_of_box{});
              }),
              HasSubstr("disagree on the width"));
  expect_a_right_run(tested, u, 3);
}

TEST_F(ranks, refuse_a_capture_and_a_null_communicator) {
  auto tested = across(u);
  const own_stream other;
  const graph captured(other, [&] {
    EXPECT_THAT(message_of<onchip::refusal>([&] { tested.run(1, other); }),
                HasSubstr("cannot be captured"));
  });
  EXPECT_THAT(message_of([&] {
                onchip::mpi::stencil(MPI_COMM_NULL, u.slab(), onchip::box<1>, boundary::fixed,
                                     stream, hash_of_box{});
              }),
              HasSubstr("the communicator is null"));
}

/// Reads outside its shape in one row, from some step on.
struct strays_late {
  int row;
  unsigned from_step;

  __device__ float operator()(neighbourhood<float> u) const {
    return u.y == row && u.step >= from_step ? u(0, 2) : u(0, 1);
  }
};

TEST_F(ranks, all_throw_if_a_kernel_of_one_fails) {
  for (int trial = 0; trial < 4; ++trial) {
    alternate_transport(trial);
    const split_array<float, 2> cells({12, split.total(), 1}, split, random, own_random);
    const int row = split.total() - (trial < 2 ? 1 : 5);
    onchip::mpi::stencil tested(MPI_COMM_WORLD, cells.slab(), onchip::star<1>, boundary::periodic,
                                stream, strays_late{row, 10});
    tested.set_steps_per_trade(2);
    EXPECT_THAT(message_of([&] { tested.run(4, stream, 10); }),
                HasSubstr("The field is as it was"));
    EXPECT_TRUE(cells.agree());
    EXPECT_THAT(
        message_of([&] { tested.run(40, stream); }),
        AllOf(HasSubstr("outside its shape"), HasSubstr("The fields of all ranks are lost")));
    tested.run(4, stream);
    EXPECT_EQ(tested.check().steps, 4);
  }
}

/// Reads outside its shape only where a ramp along y has a jump, as at the seam of the edges.
struct strays_at_a_jump {
  __device__ float operator()(neighbourhood<float> u) const {
    return fabsf(u(0, 1) - u(0, 0)) > 1.5F ? u(0, 2) : 0;
  }
};

TEST_F(ranks, ignore_what_a_residual_reads_in_ghost_layers) {
  std::vector<float> ramp;
  for (int y = 0; y < 20; ++y) ramp.insert(ramp.end(), 4, static_cast<float>(20 * my_rank() + y));
  const device_array<float> cells(ramp);
  onchip::mpi::stencil tested(MPI_COMM_WORLD, onchip::field(cells.data(), 4, 20), onchip::star<1>,
                              boundary::clamped, stream, strays_late{-1, 0});
  tested.run_until(2, stream, onchip::converged(onchip::residual(strays_at_a_jump{}), 0));
  EXPECT_TRUE(tested.check().converged);
  const auto goal =
      onchip::converged(onchip::residual(strays_at_a_jump{}), is_last_rank() ? -1 : 0);
  EXPECT_THAT(message_of([&] { tested.run_until(2, stream, goal); }), on_last_rank("is negative"));
}

TEST(slab_layouts, trade_less_often_where_a_layer_is_cheap_and_never_for_half_a_pair_of_rounds) {
  using onchip::detail::best_steps_per_trade;
  EXPECT_EQ(best_steps_per_trade(2.2e5, 512, 1, 8), 8);
  EXPECT_EQ(best_steps_per_trade(1.4e6, 512, 4, 2), 2);
  EXPECT_EQ(best_steps_per_trade(6e4, 8192, 1, 2), 48);
  EXPECT_EQ(best_steps_per_trade(600, 64, 1, 2), 8);
  EXPECT_EQ(best_steps_per_trade(600, 3, 1, 2), 2);
}

#ifdef __CUDACC__

TEST_F(ranks, trade_a_layer_of_more_than_2_to_the_31_bytes) {
  if (rank_count() > 2 || unless_brief(1, 0) == 0) GTEST_SKIP() << "it takes 20 GB for each rank";
  constexpr std::size_t width = (1 << 29) + 8;
  const device_array<float> row(width);
  cuda_check(cudaMemset(row.data(), 1 + my_rank(), width * sizeof(float)));
  cuda_check(cudaDeviceSynchronize());
  onchip::mpi::stencil shift(MPI_COMM_WORLD, onchip::field(row.data(), width, 1), onchip::star<1>,
                             boundary::periodic, stream, strays_late{-1, 0});
  shift.run(1, stream);
  float wanted = 0;
  std::memset(&wanted, 1 + (my_rank() + 1) % rank_count(), sizeof wanted);
  for (const std::size_t x : {std::size_t{0}, width / 2, width - 1})
    EXPECT_EQ(row.read(x, 1)[0], wanted);
}

/// Second order in time, so that the levels are swapped in place.
struct leapfrog {
  __device__ float2 operator()(neighbourhood<float> u, float before, float rate) const {
    return {rate / 64 * smooth<4, 3>{}(u)-0.5F * before + static_cast<float>(u.z), u(0, 0, 0)};
  }
};

TEST_F(ranks, give_the_bits_of_one_gpu_on_large_fields_under_the_default_plans) {
  const random_split thick(60, 90, random);
  const int3 size{256, 200, thick.total()};
  const split_array<float, 3> now(size, thick, random, own_random);
  const split_array<float, 3> before(size, thick, random, own_random);
  const split_array<float, 3> rate(size, thick, random, own_random);
  onchip::stencil wave(onchip::fields(now.whole(), before.whole()), onchip::star<4>,
                       boundary::fixed, stream, leapfrog{}, onchip::pointwise(rate.whole()));
  wave.run(21, stream);
  wave.check();
  onchip::mpi::stencil(MPI_COMM_WORLD, onchip::fields(now.slab(), before.slab()), onchip::star<4>,
                       boundary::fixed, stream, leapfrog{}, onchip::pointwise(rate.slab()))
      .run(21, stream);
  EXPECT_TRUE(now.agree());
  EXPECT_TRUE(before.agree());

  using hash_of_star = scramble<unsigned, 1, false, 3>;
  const split_array<unsigned, 3> cube(size, thick, random, own_random);
  onchip::stencil one(cube.whole(), onchip::star<1>, boundary::periodic, stream, hash_of_star{});
  one.run(43, stream);
  one.check();
  onchip::mpi::stencil(MPI_COMM_WORLD, cube.slab(), onchip::star<1>, boundary::periodic, stream,
                       hash_of_star{})
      .run(43, stream);
  EXPECT_TRUE(cube.agree());

  const random_split rows(700, 1500, random);
  const split_array<unsigned, 2> plate({3000, rows.total(), 1}, rows, random, own_random);
  auto tested = across(plate);
  expect_a_right_run(tested, plate, 301);
}

#endif

}  // namespace stencil_support
