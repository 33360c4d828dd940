// Gives the PTX of a unit.
#include <fmt/format.h>

#include <fstream>
#include <stdexcept>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/compiler.hpp"

namespace onchip::cli::input {
namespace {

std::string find_cuobjdump() {
  auto found = find_program("cuobjdump");
  if (const auto nvcc = find_program(users_nvcc()); !found && nvcc) {
    found = find_program(canonical(*nvcc).replace_filename("cuobjdump"));
  }
  if (!found) throw std::runtime_error("cannot find cuobjdump on PATH or beside nvcc");
  return *found;
}

/// Splits cuobjdump's output, since with -xptx the modules of like-named sources overwrite others.
void extract(const unit& work, const module_sink& sink) {
  std::ifstream dump;
  finished_program cuobjdump;
  {
    const temporary_folder scratch;  // removed before the analysis, as it delays signals
    // -all finds the PTX of relocatable code. A thin archive names its members from its folder.
    cuobjdump = run_program({find_cuobjdump(), "-all", "-ptx", work.file}, work.file.parent_path(),
                            scratch);
    dump.open(cuobjdump.output);
  }
  const std::string error_text = cuobjdump.succeeded ? "" : '\n' + cuobjdump.errors;
  if (split_dump(dump, sink) == 0) {
    throw std::runtime_error(
        "holds no PTX; embed it with -gencode arch=compute_90,code=compute_90, or name the "
        "sources" +
        error_text);
  }
  if (!cuobjdump.succeeded) throw std::runtime_error("cuobjdump failed:" + error_text);
}

}  // namespace

std::size_t split_dump(std::istream& dump, const module_sink& sink) {
  std::size_t modules = 0;
  std::string ptx;
  const auto finish = [&] {
    if (ptx.empty()) return;
    ++modules;
    sink(ptx);
    ptx.clear();
  };
  for (std::string line; std::getline(dump, line);) {
    const std::string_view text = trimmed(line);  // after nvcc --concat, headings are indented
    if (text.ends_with(':') && (text.starts_with("Fatbin ") || text.starts_with("member "))) {
      finish();
    } else if (!ptx.empty() || text.starts_with(".version")) {
      ptx.append(line).push_back('\n');
    }
    if (ptx.size() > max_ptx_bytes) {
      throw std::runtime_error(
          fmt::format("holds a module larger than the limit of {} MiB", max_ptx_bytes >> 20));
    }
  }
  finish();
  return modules;
}

void for_each_module(const unit& work, const module_sink& sink) {
  switch (work.kind) {
    case unit_kind::source: sink(compile_to_ptx(work)); break;
    case unit_kind::ptx: sink(read_file(work.file, max_ptx_bytes)); break;
    case unit_kind::binary: extract(work, sink); break;
    case unit_kind::refused: throw std::runtime_error(work.refusal);
  }
}

}  // namespace onchip::cli::input
