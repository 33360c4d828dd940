#include <fmt/format.h>

#include <cstdlib>
#include <fstream>
#include <iomanip>
#include <sstream>
#include <stdexcept>

#include "common/files.hpp"
#include "common/strings.hpp"
#include "inspect/analyse.hpp"
#include "inspect/input/process.hpp"
#include "inspect/input/units.hpp"

namespace onchip::cli::input {
namespace {

std::string users_nvcc() {
  const char* const named = std::getenv("CUDACXX");
  return named != nullptr && *named != '\0' ? named : "nvcc";
}

std::string find_nvcc(const unit& work) {
  const std::string name = work.nvcc.empty() ? users_nvcc() : work.nvcc;
  const auto nvcc = find_program(name);
  if (!nvcc) {
    throw std::runtime_error(fmt::format(
        "cannot find {}{}", quote(name),
        work.nvcc.empty() ? "; put nvcc on PATH or name it in CUDACXX" : ", its entry's compiler"));
  }
  refuse_shell_syntax(canonical(*nvcc), " =,:@%~#()[]");  // nvcc quotes its own folder
  return *nvcc;
}

std::string find_cuobjdump() {
  auto found = find_program("cuobjdump");
  if (const auto nvcc = find_program(users_nvcc()); !found && nvcc) {
    found = find_program(canonical(*nvcc).replace_filename("cuobjdump"));
  }
  if (!found) throw std::runtime_error("cannot find cuobjdump on PATH or beside nvcc");
  return *found;
}

/// The name in an #include cannot have escapes, so use whichever delimiter it does not contain.
std::string include_line(const std::string& file) {
  if (file.find_first_of("\"\r\n") == std::string::npos) return "#include \"" + file + "\"\n";
  const std::size_t at = file.find_first_of(">\r\n");
  if (at == std::string::npos) return "#include <" + file + ">\n";
  throw std::runtime_error(fmt::format("cannot compile a path with the character {}{}",
                                       quote(file.substr(at, 1)),
                                       file[at] == '>' ? " and a double quote" : ""));
}

void write_file(const std::filesystem::path& file, const std::string& text) {
  if (!(std::ofstream(file) << text << std::flush)) {
    throw std::runtime_error("cannot write " + file.string());
  }
}

/// nvcc pastes file names into shell commands, so it is given a wrapper that includes the source.
std::string compile(const unit& work) {
  const temporary_folder scratch;
  const std::string wrapper = scratch.path() / "wrapper.cu";
  const std::string host_flags = scratch.path() / "host.rsp";
  const std::string ptx = scratch.path() / "wrapper.ptx";

  std::string includes;
  for (const std::string& header : work.flags.headers) includes += include_line(header);
  write_file(wrapper, includes + include_line(work.file));
  std::ostringstream response;  // std::quoted escapes as gcc and clang expect in a response file
  for (const std::string& word : work.flags.for_host) response << std::quoted(word) << '\n';
  write_file(host_flags, response.str());

  word_list words{find_nvcc(work), "-ptx", "-lineinfo", "-Xcompiler=@" + host_flags,
                  wrapper,         "-o",   ptx};
  if (!work.flags.architecture.empty()) words.push_back("-arch=" + work.flags.architecture);
  words.insert(words.end(), work.flags.for_nvcc.begin(), work.flags.for_nvcc.end());

  const finished_program nvcc = run_program(words, work.directory, scratch);
  if (nvcc.succeeded && std::filesystem::exists(ptx)) return read_file(ptx, max_ptx_bytes);
  throw std::runtime_error("nvcc gave no PTX:\n" +
                           replace_all(nvcc.errors, wrapper, work.file.filename().string()));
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
    if (line.ends_with(':') && (line.starts_with("Fatbin ") || line.starts_with("member "))) {
      finish();
    } else if (!ptx.empty() || trimmed(line).starts_with(".version")) {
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
    case unit_kind::source: sink(compile(work)); break;
    case unit_kind::ptx: sink(read_file(work.file, max_ptx_bytes)); break;
    case unit_kind::binary: extract(work, sink); break;
    case unit_kind::refused: throw std::runtime_error(work.refusal);
  }
}

}  // namespace onchip::cli::input
