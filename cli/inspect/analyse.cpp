#include "inspect/analyse.hpp"

#include <fmt/format.h>

#include <map>
#include <stdexcept>
#include <tuple>

#include "inspect/names.hpp"
#include "inspect/rules/describe.hpp"
#include "inspect/rules/rules.hpp"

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
      : shape(tried), trace(dataflow::interpret(module, kernel, tried, flows)) {
    for (const rules::assessment& assessed : rules::apply_rules(module, trace)) {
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

class module_analysis {
 public:
  module_analysis(std::string_view text, const given_shapes& shapes, const unit_rates& gpu)
      : module_(ptx::parse(text)), given_(shapes), describer_{module_, gpu} {}

  analysis run() && {
    std::vector<std::pair<const ptx::function*, std::string>> kernels;
    std::set<std::string> tuned;
    for (const ptx::function& code : module_.functions) {
      if (!code.is_kernel || code.body.empty()) continue;
      const std::string& name = kernels.emplace_back(&code, demangle(code.name)).second;
      for (const std::string& stem : up_to_placement(name, "global")) tuned.insert(stem);
    }
    result_.kernels = kernels.size();
    for (const auto& [code, name] : kernels) {
      const rules::candidate_shapes shapes =
          rules::shapes_for(module_, *code, name, given_, result_.names_used);
      if (is_exempt(name, tuned)) continue;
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
                      const rules::candidate_shapes& shapes) {
    std::vector<shape_result> results;
    std::map<site, std::size_t> worst_result;
    bool any_warning = false;
    for (const block_shape shape : shapes.usual) {
      for (const auto& [key, found] : results.emplace_back(module_, kernel, shape, flows_).sites) {
        if (found.assessed.ways < 2) continue;
        std::size_t& worst = worst_result.try_emplace(key, results.size() - 1).first->second;
        if (found.assessed.rank() > results[worst].sites.at(key).assessed.rank())
          worst = results.size() - 1;
        any_warning = any_warning || found.assessed.is_warning;
      }
    }
    if (any_warning && shapes.unusual)
      results.emplace_back(module_, kernel, *shapes.unusual, flows_);
    for (const auto& [key, worst] : worst_result) report(name, key, results, worst, shapes);
  }

  void report(const std::string& kernel, const site& key, const std::vector<shape_result>& results,
              std::size_t worst, const rules::candidate_shapes& shapes) {
    const auto& [assessed, place] = results[worst].sites.at(key);
    bool always_warning = true;
    bool always_there = true;
    for (std::size_t i = 0; i < results.size(); ++i) {
      const auto found = results[i].sites.find(key);
      if (found == results[i].sites.end()) continue;  // blocks of that shape never get there
      always_warning = always_warning && found->second.assessed.is_warning;
      always_there = always_there && (found->second.assessed.ways > 1 || i >= shapes.usual.size());
    }
    // A mild conflict under only one guessed shape is probably an artefact of the guess.
    if (assessed.violated == rule::bank_conflict && !assessed.is_warning && !always_there) return;

    finding out = describer_.describe(results[worst].trace, assessed, place);
    out.kernel = kernel;
    const bool guessed = shapes.unusual.has_value();
    if (assessed.is_warning && !always_warning) out.severity = level::note;
    if (guessed &&
        ((assessed.is_warning && !always_warning) || assessed.violated == rule::bank_conflict)) {
      out.cause += fmt::format("; that is with blocks of {}, and --block gives the true shape",
                               text_of(results[worst].shape));
    }
    result_.findings.push_back(std::move(out));
  }

  ptx::module module_;
  const given_shapes& given_;
  dataflow::flow_cache flows_;
  rules::describer describer_;
  analysis result_;
};

}  // namespace

analysis analyse(std::string_view ptx, const given_shapes& shapes, const unit_rates& gpu) {
  if (ptx.size() > max_ptx_bytes) throw std::runtime_error("the PTX is larger than 512 MiB");
  return module_analysis(ptx, shapes, gpu).run();
}

}  // namespace onchip::cli
