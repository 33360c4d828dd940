#include "inspect/analyse.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>
#include <tuple>

#include "inspect/names.hpp"
#include "inspect/rules/describe.hpp"
#include "inspect/rules/shapes.hpp"

namespace onchip::cli {
namespace {

/// Unrolled and inlined copies of an access have the same rule, variable, file and line.
using site = std::tuple<rule, std::uint32_t, std::uint32_t, std::uint32_t, std::uint32_t>;

/// A kernel, judged under one shape of block.
struct trial {
  struct worst_case {
    rules::evidence about;
    rules::whereabouts place;
  };

  trial(const ptx::module& module, const ptx::function& kernel, block_shape tried,
        lanes::flow_cache& flows)
      : shape(tried), trace(lanes::follow(module, kernel, tried, flows)) {
    for (const rules::evidence& about : rules::judge(module, trace)) {
      const rules::whereabouts place = rules::locate(module, trace, trace.points[about.point]);
      if (place.in_library) continue;
      // Local arrays have no variable, and are told apart by where they are declared.
      const std::uint32_t array = about.broken == rule::per_thread_table ? place.innermost.line : 0;
      const std::uint32_t line = place.own.file != ptx::none ? place.own.line : 0;
      const site key{about.broken, about.variable, place.own.file, line, array};
      worst_case& kept = sites.try_emplace(key, about, place).first->second;
      if (about.gravity() > kept.about.gravity()) kept = {about, place};
    }
  }

  block_shape shape;
  lanes::trace trace;
  std::map<site, worst_case> sites;
};

std::string text_of(block_shape shape) {
  if (shape.z != 1) return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z);
  return shape.y != 1 ? fmt::format("{} x {}", shape.x, shape.y) : std::to_string(shape.x);
}

std::optional<std::string> up_to_placement(const std::string& kernel, const std::string& place) {
  const std::size_t at = kernel.find("onchip::place::" + place);
  return at != std::string::npos ? std::optional(kernel.substr(0, at)) : std::nullopt;
}

/// `tune` compiles a kernel for every placement and runs the fastest, so one that has a twin for
/// global memory does no harm. `upload_kernel` is how a table is uploaded, once.
bool is_settled_by_onchip(const std::string& kernel, const std::set<std::string>& tuned) {
  for (const char* const place : {"param", "constant"}) {
    if (const auto stem = up_to_placement(kernel, place); stem && tuned.contains(*stem))
      return true;
  }
  return family_of(kernel) == "onchip::detail::upload_kernel";
}

class module_analysis {
 public:
  module_analysis(std::string_view text, const given_shapes& shapes, const unit_rates& gpu)
      : module_(ptx::parse(text)), given_(shapes), describer_(module_, gpu) {}

  analysis run() && {
    std::vector<std::pair<const ptx::function*, std::string>> kernels;
    std::set<std::string> tuned;
    for (const ptx::function& code : module_.functions) {
      if (!code.is_kernel || code.body.empty()) continue;
      const std::string& name = kernels.emplace_back(&code, demangle(code.name)).second;
      if (const auto stem = up_to_placement(name, "global")) tuned.insert(*stem);
    }
    result_.kernels = kernels.size();
    for (const auto& [code, name] : kernels) {
      const rules::shapes_to_try shapes =
          rules::shapes_for(module_, *code, name, given_, result_.names_used);
      if (is_settled_by_onchip(name, tuned)) continue;
      try {
        analyse_kernel(*code, name, shapes);
      } catch (const ptx::too_complex& problem) {
        result_.failures.push_back(fmt::format("cannot analyse {}: {}", name, problem.what()));
      }
    }
    return std::move(result_);
  }

 private:
  void analyse_kernel(const ptx::function& kernel, const std::string& name,
                      const rules::shapes_to_try& shapes) {
    std::vector<trial> trials;
    std::map<site, std::size_t> worst_trial;
    bool any_firm = false;
    for (const block_shape shape : shapes.usual) {
      for (const auto& [key, found] : trials.emplace_back(module_, kernel, shape, flows_).sites) {
        if (found.about.ways < 2) continue;
        std::size_t& worst = worst_trial.try_emplace(key, trials.size() - 1).first->second;
        if (found.about.gravity() > trials[worst].sites.at(key).about.gravity())
          worst = trials.size() - 1;
        any_firm = any_firm || found.about.firm;
      }
    }
    if (any_firm && shapes.doubt) trials.emplace_back(module_, kernel, *shapes.doubt, flows_);
    for (const auto& [key, worst] : worst_trial) report(name, key, trials, worst, shapes);
  }

  void report(const std::string& kernel, const site& key, const std::vector<trial>& trials,
              std::size_t worst, const rules::shapes_to_try& shapes) {
    const auto& [about, place] = trials[worst].sites.at(key);
    bool always_firm = true;
    bool always_there = true;
    for (std::size_t i = 0; i < trials.size(); ++i) {
      const auto found = trials[i].sites.find(key);
      if (found == trials[i].sites.end()) continue;  // blocks of that shape never get there
      always_firm = always_firm && found->second.about.firm;
      always_there = always_there && (found->second.about.ways > 1 || i >= shapes.usual.size());
    }
    // A slight conflict under one guess at the shape says more about the guess than the kernel.
    if (about.broken == rule::bank_conflict && !about.firm && !always_there) return;

    finding out = describer_.describe(trials[worst].trace, about, place);
    out.kernel = kernel;
    const bool guessed = shapes.doubt.has_value();
    if (about.firm && !always_firm) out.severity = level::note;
    if (guessed && ((about.firm && !always_firm) || about.broken == rule::bank_conflict)) {
      out.cause += fmt::format("; that is with blocks of {}, and --block gives the true shape",
                               text_of(trials[worst].shape));
    }
    result_.findings.push_back(std::move(out));
  }

  ptx::module module_;
  const given_shapes& given_;
  lanes::flow_cache flows_;
  rules::describer describer_;
  analysis result_;
};

}  // namespace

analysis analyse(std::string_view ptx, const given_shapes& shapes, const unit_rates& gpu) {
  if (ptx.size() > max_ptx_bytes) throw std::runtime_error("the PTX is larger than 512 MiB");
  return module_analysis(ptx, shapes, gpu).run();
}

}  // namespace onchip::cli
