// `Stencil`: runs the kernels that NVRTC has compiled on the engine of the C++ class.
#include <algorithm>
#include <memory>
#include <onchip/detail/stencil/convergence.hpp>
#include <onchip/detail/stencil/engine.hpp>
#include <onchip/detail/stencil/points.hpp>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "loaded_module.hpp"

namespace onchip::python {

struct bytes_argument {
  const void* data;
  std::size_t size;
};

/// A field, a volume, or a monitor's samples.
struct plane_argument {
  unsigned char* data;
  std::size_t cell_bytes;
  std::size_t pitch_bytes;
  std::size_t slice_bytes;
  long long width;
  long long height;
  long long depth;

  [[nodiscard]] detail::plane_view view(int rank) const {
    return {data,
            pitch_bytes,
            slice_bytes,
            cell_bytes,
            rank,
            static_cast<int>(width),
            static_cast<int>(height),
            static_cast<int>(depth)};
  }
};

struct owned_points : owned {
  template <class Point>
  owned_points(const Point* cells, std::size_t count, cudaStream_t stream)
      : list(detail::input_values<Point>(cells, count), stream) {}

  points list;
};

struct monitor_argument {
  const owned_points* at;
  long long plane;
  long long is_source;
  plane_argument samples;
};

/// What `set_plan` was last given. `version` changes with each of its calls.
struct plan_argument {
  const char* text;  // null for the default plan
  long long version;
};

/// The name of a method, or else a plan as `to_string` writes it.
inline std::variant<stencil_method, stencil_plan> parse_choice(const std::string& text) {
  if (text == "overlapped") return stencil_method::overlapped;
  if (text == "streamed") return stencil_method::streamed;
  return parse_stencil_plan(text);
}

/// The engines of one stencil, for one list of cell types on one device. The last one serves later
/// arrays of the same sizes, with the same counts of repeats. A graph can use an engine's buffers
/// at any time, so one that has been captured is kept, and serves only the field that it was
/// captured on. Changing an engine's plan waits, which a capture cannot, so a new plan gets a new
/// engine.
class engines : public owned {
 public:
  detail::stencil_engine& for_arrays(const loaded_module& module,
                                     const std::vector<detail::plane_view>& views,
                                     const detail::side_kinds& sides,
                                     const detail::substep_schedule& schedule, plan_argument plan,
                                     cudaStream_t stream) {
    if (plan.version != plan_version_) {
      last_.reset();
      for (auto& one : captured_) retired_.push_back(std::move(one));
      captured_.clear();
      plan_version_ = plan.version;
    }
    std::size_t written = 0;
    while (!detail::has_plane(module.description.layout.written(), static_cast<int>(written)))
      ++written;
    for (const auto& one : retired_) {  // a replay may have failed on this field
      if (one->memory().views()[written].data == views[written].data)
        one->memory().throw_if_failed(stream);
    }
    const auto has_counts = [&](const detail::stencil_engine& engine) {
      return std::equal(schedule.count, std::end(schedule.count), engine.schedule().count);
    };
    for (const auto& one : captured_) {
      detail::stencil_memory& memory = one->memory();
      if (memory.views()[written].data != views[written].data) continue;
      if (has_counts(*one) && memory.rebind(views)) return *one;
      memory.throw_if_failed(stream);
    }
    const bool is_capturing = detail::capture_id(stream) != 0;
    if (last_ == nullptr || !has_counts(*last_) || !last_->memory().rebind(views)) {
      last_.reset();  // frees the old buffers before new ones are allocated
      last_ = make(module, views, sides, schedule, plan.text, stream, is_capturing);
    }
    return is_capturing ? *captured_.emplace_back(std::move(last_)) : *last_;
  }

  std::optional<stencil_plan> last_plan;  // of a run or a tuning

 private:
  /// The buffers must outlast a capture, so they are then allocated outside it.
  static std::unique_ptr<detail::stencil_engine> make(const loaded_module& module,
                                                      const std::vector<detail::plane_view>& views,
                                                      const detail::side_kinds& sides,
                                                      const detail::substep_schedule& schedule,
                                                      const char* plan, cudaStream_t stream,
                                                      bool is_capturing) {
    const module_description& described = module.description;
    const detail::stencil_traits traits{
        &described.layout,       schedule, described.may_be_staggered,
        module.update_may_stray, 0,        detail::after_failure(module.has_nans)};
    const detail::relaxed_capture relaxed;
    const detail::private_stream outside(stream);
    auto made = std::make_unique<detail::stencil_engine>(
        traits, views, sides, is_capturing ? outside.get() : stream, allocator_ref{});
    if (plan != nullptr) {
      std::visit([&](const auto& choice) { made->set_plan(choice); }, parse_choice(plan));
    }
    detail::check(cudaStreamSynchronize(outside.get()), "clear the stencil's buffers");
    return made;
  }

  std::unique_ptr<detail::stencil_engine> last_;
  std::vector<std::unique_ptr<detail::stencil_engine>> captured_;
  std::vector<std::unique_ptr<detail::stencil_engine>> retired_;  // captured under an earlier plan
  long long plan_version_ = 0;
};

struct load_call : queue {
  const void* cubin;
  const char* const* names;
  long long has_nans;
  const loaded_module** result;
};

struct points_call : queue {
  const void* coordinates;  // of 32 bits, on the host
  std::size_t count;
  long long rank;
  owned** result;
};

/// It counts over all calls for one run. The library does that, and not Python, which Ctrl-C could
/// interrupt between a call and its sum.
struct run_progress {
  long long steps;
  long long converged;
  double change;
};

enum class run_action : long long { enqueue, wait, tune };  // NOLINT(performance-enum-size)

struct run_call : queue {
  engines* state;
  const loaded_module* module;
  const plane_argument* planes;
  const long long* sides;
  const long long* counts;  // how often each phase runs in a step
  bytes_argument fixed;
  bytes_argument parameters;
  const monitor_argument* monitors;
  std::size_t monitor_count;
  long long check_period;  // 0 unless the module has a convergence check
  long long norm_kind;
  double tolerance;
  plan_argument plan;
  run_action action;
  long long first_step;
  long long steps;
  run_progress* progress;
};

namespace {

/// The bytes of a `stencil_work`, whose type only NVRTC has seen.
class work_bytes {
 public:
  work_bytes(const run_call& call, detail::monitored_run run)
      : call_(call),
        offsets_(call.module->description),
        words_(detail::ceil_div(offsets_.work_bytes, sizeof(uint4))) {
    write(offsets_.fixed, call.fixed);
    for (int phase = 0; phase < offsets_.layout.phases; ++phase) {
      write(offsets_.parameters[phase], call.parameters);
    }
    if (call.check_period != 0) {
      const any_stop_rule rule{{},
                               {},
                               call.tolerance,
                               static_cast<unsigned>(call.check_period),
                               static_cast<norm>(call.norm_kind)};
      detail::check_rule(rule, run.domain);
      write(offsets_.stop, {&rule, sizeof rule});
    }
    for (const monitor_argument& one : cuda::std::span(call.monitors, call.monitor_count)) {
      one.is_source != 0 ? add<any_source>(one, run) : add<any_receiver>(one, run);
    }
  }

  [[nodiscard]] detail::work_ref ref() {
    return {&call_.module->form,
            at<detail::stencil_extents>(0),
            at<detail::plane_arrays>(offsets_.planes),
            at<void>(offsets_.ends),
            at<detail::run_setup>(offsets_.run),
            static_cast<unsigned>(call_.check_period),
            {schedules_.data(), schedules_.size()}};
  }

 private:
  template <class T>
  T* at(std::size_t offset) {
    return reinterpret_cast<T*>(reinterpret_cast<char*>(words_.data()) + offset);
  }

  void write(std::size_t offset, bytes_argument bytes) {
    std::copy_n(static_cast<const char*>(bytes.data), bytes.size, at<char>(offset));
  }

  template <class Monitor>
  void add(const monitor_argument& given, detail::monitored_run& run) {
    const detail::plane_view samples = given.samples.view(2);
    const Monitor monitor{
        given.at->list.checked_list(run.planes[static_cast<std::size_t>(given.plane)], samples),
        {reinterpret_cast<char*>(samples.data), samples.width, samples.height,
         pitch_cells(samples.pitch_bytes / samples.cell_bytes)}};
    detail::check_samples(samples, given.is_source == 0, run);
    write(offsets_.monitors + schedules_.size() * sizeof monitor, {&monitor, sizeof monitor});
    schedules_.push_back(monitor.schedule());
  }

  const run_call& call_;
  const module_description& offsets_;
  std::vector<uint4> words_;
  std::vector<detail::monitor_schedule> schedules_;
};

void run(const run_call& call) {
  const loaded_module& module = *call.module;
  const detail::stencil_layout& layout = module.description.layout;
  std::vector<detail::plane_view> views;
  views.reserve(static_cast<std::size_t>(layout.planes));
  for (int plane = 0; plane < layout.planes; ++plane) {
    views.push_back(call.planes[plane].view(layout.rank));
  }
  detail::side_kinds sides{};
  for (std::size_t k = 0; k < sides.size(); ++k) sides[k] = static_cast<boundary>(call.sides[k]);
  detail::stencil_engine& engine = call.state->for_arrays(
      module, views, sides, detail::checked_schedule(layout, call.counts), call.plan, call.stream);

  const auto first = static_cast<unsigned>(call.first_step);
  const auto steps = static_cast<unsigned>(call.steps);
  work_bytes work(call, engine.describe_run(first, steps, true));
  if (call.action == run_action::tune) {
    // Its dry runs use the kernels of this form, but skip the monitors' work.
    engine.tune(work.ref(), call.stream);
    call.state->last_plan = engine.plan();
    return;
  }
  engine.run(work.ref(), first, steps, module.check_may_stray, call.stream);
  call.state->last_plan = engine.plan();

  // A read outside the shape should raise in the call that made it, so such a run always waits.
  const bool may_fail = module.update_may_stray && detail::capture_id(call.stream) == 0;
  stencil_outcome outcome{steps, false, 0};
  if (call.action == run_action::wait || may_fail) outcome = engine.check(call.stream);
  *call.progress = {call.progress->steps + outcome.steps, outcome.converged ? 1 : 0,
                    outcome.change};
}

}  // namespace

ONCHIP_EXPORT int onchip_module_slots() { return module_slots; }

ONCHIP_EXPORT owned* onchip_make_engines() { return new (std::nothrow) engines; }

/// It needs no device.
ONCHIP_EXPORT int onchip_is_plan(const char* text) {
  try {
    (void)parse_choice(text);
    return 1;
  } catch (const std::exception&) {
    return 0;
  }
}

/// Null before the first run. The text lasts until this thread's next call.
ONCHIP_EXPORT const char* onchip_last_plan(const engines* state) {
  if (!state->last_plan) return nullptr;
  thread_local std::string text;
  text = to_string(*state->last_plan);
  return text.c_str();
}

ONCHIP_EXPORT cudaError_t onchip_load(const load_call* call) {
  return guarded(*call, [&] {
    *call->result = new loaded_module(call->cubin, call->names, call->has_nans != 0);
  });
}

/// It may be called during capture. Freeing the points waits for the device.
ONCHIP_EXPORT cudaError_t onchip_points(const points_call* call) {
  return guarded(*call, [&] {
    const detail::relaxed_capture relaxed;
    const detail::private_stream stream;
    const auto make = [&](const auto* cells) {
      *call->result = new owned_points(cells, call->count, stream.get());
    };
    if (call->rank == 2) make(static_cast<const int2*>(call->coordinates));
    if (call->rank == 3) make(static_cast<const int3*>(call->coordinates));
  });
}

ONCHIP_EXPORT cudaError_t onchip_run(const run_call* call) {
  return guarded(*call, [&] { run(*call); });
}

}  // namespace onchip::python
