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

/// The worst case of each site of a kernel, for one block shape.
struct shape_result {
  struct worst_case {
    rules::assessment assessed;
    rules::source_site place;
  };

  shape_result(const ptx::module& module, const ptx::function& kernel, block_shape tried,
               dataflow::flow_cache& flows)
      : shape(tried),
        trace(dataflow::interpret(module, kernel, tried, flows)),
        assessments(rules::apply_rules(module, trace)) {
    for (const rules::assessment& assessed : assessments) {
      const rules::source_site place = rules::locate(module, trace, trace.points[assessed.point]);
      if (place.in_library) continue;
      // Local arrays have no variable, and are told apart by where they are declared.
      const std::uint32_t array =
          assessed.violated == rule::per_thread_table ? place.innermost.line : 0;
      const std::uint32_t line = place.own.file != ptx::none ? place.own.line : 0;
      const site key{assessed.violated, assessed.variable, place.own.file, line, array};
      worst_case& kept = sites.try_emplace(key, assessed, place).first->second;
      if (assessed.rank() > kept.assessed.rank()) kept = {assessed, place};
    }
  }

  block_shape shape;
  dataflow::trace trace;
  std::vector<rules::assessment> assessments;
  std::map<site, worst_case> sites;
};

std::string text_of(block_shape shape) {
  if (shape.z != 1) return fmt::format("{} x {} x {}", shape.x, shape.y, shape.z);
  return shape.y != 1 ? fmt::format("{} x {}", shape.x, shape.y) : std::to_string(shape.x);
}

/// The start of a kernel's name, up to each table that it has in `place`.
std::vector<std::string> up_to_placement(const std::string& kernel, const std::string& place) {
  const std::string type = "onchip::place::" + place;
  std::vector<std::string> stems;
  for (auto at = kernel.find(type); at != std::string::npos; at = kernel.find(type, at + 1)) {
    stems.push_back(kernel.substr(0, at));
  }
  return stems;
}

/// Tuning compiles a kernel for every placement and runs the fastest, so a slow one is harmless if
/// it has a variant for global memory. The library's upload kernel runs only once.
bool is_exempt(const std::string& kernel, const std::set<std::string>& tuned) {
  for (const char* const place : {"param", "constant"}) {
    const std::vector<std::string> stems = up_to_placement(kernel, place);
    if (!stems.empty() && tuned.contains(stems.front())) return true;
  }
  return template_name(kernel) == "onchip::detail::upload_kernel";
}

/// Including CUB or Thrust adds this kernel to a file, which must not hide that it has no other.
bool is_placeholder(const std::string& kernel) {
  return kernel.starts_with("void cub::") && template_name(kernel).ends_with("::EmptyKernel");
}

class module_analysis {
 public:
  module_analysis(std::string_view text, const given_shapes& shapes, const unit_rates& gpu,
                  const launch_finder& find_launches)
      : module_(ptx::parse(text)),
        given_(shapes),
        find_launches_(find_launches),
        describer_{module_, gpu} {}

  analysis run() && {
    std::vector<std::pair<const ptx::function*, std::string>> kernels;
    std::set<std::string> tuned;
    for (const ptx::function& code : module_.functions) {
      if (!code.is_kernel || code.body.empty() || is_placeholder(demangle(code.name))) continue;
      const std::string& name = kernels.emplace_back(&code, demangle(code.name)).second;
      for (const std::string& stem : up_to_placement(name, "global")) tuned.insert(stem);
    }
    result_.kernels = kernels.size();
    for (const auto& [code, name] : kernels) {
      const rules::candidate_shapes shapes =
          rules::shapes_for(module_, *code, name, given_, result_.names_used);
      if (is_exempt(name, tuned)) continue;
      try {
        for (auto& [key, found] : analyse_kernel({*code, name}, shapes))
          result_.findings.push_back(std::move(found));
      } catch (const ptx::too_complex& problem) {
        result_.failures.push_back(fmt::format("cannot analyse {}: {}", name, problem.what()));
      }
    }
    result_.tables = std::move(tables_).finish();
    return std::move(result_);
  }

 private:
  struct named_kernel {
    const ptx::function& code;
    const std::string& name;
  };

  using site_findings = std::map<site, finding>;

  std::vector<block_shape> launches_of(const named_kernel& kernel,
                                       const rules::candidate_shapes& others) {
    if (others.origin == shape_origin::option || kernel.code.required_shape || !find_launches_)
      return {};
    const auto is_slow_under = [&](block_shape shape) {
      return std::ranges::any_of(
          shape_result(module_, kernel.code, shape, flows_).sites, [](const auto& entry) {
            return entry.second.assessed.worst != nullptr && entry.second.assessed.ways > 1;
          });
    };
    if (!launches_ && (std::ranges::any_of(others.usual, is_slow_under) ||
                       std::ranges::any_of(rules::screening_shapes, is_slow_under))) {
      launches_ = find_launches_();
    }
    return launches_ ? rules::launches_of(*launches_, kernel.name) : std::vector<block_shape>();
  }

  /// Launches with a constant shape replace `shapes`, unless the kernel also has other launches.
  site_findings analyse_kernel(const named_kernel& kernel, const rules::candidate_shapes& shapes) {
    std::vector<block_shape> launched = launches_of(kernel, shapes);
    const bool has_others =
        std::erase_if(launched, [](block_shape one) { return one.threads() == 0; }) > 0;
    if (launched.empty()) return findings_under(kernel, shapes, true);

    site_findings found = findings_under(kernel, {shape_origin::launch, launched}, true);
    if (found.empty() && !has_others) return found;
    site_findings guessed = findings_under(kernel, shapes, has_others);
    for (auto& [key, each] : found) {
      each.needs_launch = !guessed.contains(key) || guessed[key].severity == level::note;
    }
    if (!has_others) return found;
    for (auto& [key, each] : guessed) {
      if (!found.contains(key) || each.severity > found[key].severity) found[key] = std::move(each);
    }
    return found;
  }

  site_findings findings_under(const named_kernel& kernel, const rules::candidate_shapes& shapes,
                               bool may_run) {
    std::vector<shape_result> results;
    std::map<site, std::size_t> worst_result;
    bool any_warning = false;
    for (const block_shape shape : shapes.usual) {
      const shape_result& result = results.emplace_back(module_, kernel.code, shape, flows_);
      if (may_run) tables_.add(kernel.name, result.trace, result.assessments);
      for (const auto& [key, found] : result.sites) {
        if (found.assessed.ways < 2) continue;
        std::size_t& worst = worst_result.try_emplace(key, results.size() - 1).first->second;
        if (found.assessed.rank() > results[worst].sites.at(key).assessed.rank())
          worst = results.size() - 1;
        any_warning = any_warning || found.assessed.is_warning;
      }
    }
    if (any_warning && shapes.unusual)
      results.emplace_back(module_, kernel.code, *shapes.unusual, flows_);

    site_findings all;
    for (const auto& [key, worst] : worst_result) {
      const auto& [assessed, place] = results[worst].sites.at(key);
      finding out = describer_.describe(results[worst].trace, assessed, place);
      out.kernel = kernel.name;
      out.block = results[worst].shape;
      out.block_from = shapes.origin;
      if (shapes.origin == shape_origin::launch && out.ways != 0 &&
          !assessed.worst->address.from_data) {
        out.cause += fmt::format("; it is launched with blocks of {}", text_of(out.block));
      }
      if (shapes.origin != shape_origin::guess ||
          weigh_guess(key, results, shapes.usual.size(), out)) {
        all.emplace(key, std::move(out));
      }
    }
    return all;
  }

  /// Lowers a warning that does not hold under every shape. Returns whether to report it at all.
  static bool weigh_guess(const site& key, const std::vector<shape_result>& results,
                          std::size_t usual, finding& out) {
    bool always_warning = true;
    bool always_there = true;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto found = results[i].sites.find(key);
      if (found == results[i].sites.end()) continue;  // blocks of that shape never get there
      always_warning = always_warning && found->second.assessed.is_warning;
      always_there = always_there && (found->second.assessed.ways > 1 || i >= usual);
    }
    const bool is_conflict = out.violated == rule::bank_conflict;
    // A mild conflict under only one guessed shape is probably an artefact of the guess.
    if (is_conflict && out.severity == level::note && !always_there) return false;
    const bool is_lowered = out.severity == level::warning && !always_warning;
    if (is_lowered) out.severity = level::note;
    if (is_lowered || is_conflict) {
      out.cause += fmt::format("; that is with blocks of {}, and --block gives the true shape",
                               text_of(out.block));
    }
    return true;
  }

  ptx::module module_;
  const given_shapes& given_;
  const launch_finder& find_launches_;
  std::optional<launch_shapes> launches_;
  dataflow::flow_cache flows_;
  rules::describer describer_;
  rules::table_use_collector tables_{module_};
  analysis result_;
};

}  // namespace

analysis analyse(std::string_view ptx, const given_shapes& shapes, const unit_rates& gpu,
                 const launch_finder& find_launches) {
  if (ptx.size() > max_ptx_bytes) throw std::runtime_error("the PTX is larger than 512 MiB");
  return module_analysis(ptx, shapes, gpu, find_launches).run();
}

}  // namespace onchip::cli
