#include "inspect/input/compiler.hpp"

#include <fmt/format.h>

#include <cstdlib>
#include <iomanip>
#include <set>
#include <sstream>

#include "common/files.hpp"
#include "inspect/analyse.hpp"

namespace onchip::cli::input {
namespace {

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

/// The name in an #include cannot have escapes, so use whichever delimiter it does not contain.
std::string include_line(const std::string& file) {
  if (file.find_first_of("\"\r\n") == std::string::npos) return "#include \"" + file + "\"\n";
  const std::size_t at = file.find_first_of(">\r\n");
  if (at == std::string::npos) return "#include <" + file + ">\n";
  throw std::runtime_error(fmt::format("cannot compile a path with the character {}{}",
                                       quote(file.substr(at, 1)),
                                       file[at] == '>' ? " and a double quote" : ""));
}

}  // namespace

std::string users_nvcc() {
  const char* const named = std::getenv("CUDACXX");
  return named != nullptr && *named != '\0' ? named : "nvcc";
}

compiler::compiler(const unit& work) : work_(work) {
  std::string includes;
  for (const std::string& header : work.flags.headers) includes += include_line(header);
  write_file(scratch_.path() / "wrapper.cu", includes + include_line(work.file));
  std::ostringstream response;  // std::quoted escapes as gcc and clang expect in a response file
  for (const std::string& word : work.flags.for_host) response << std::quoted(word) << '\n';
  write_file(scratch_.path() / "host.rsp", response.str());
}

std::string compiler::run(word_list flags, const std::string& code) {
  const std::string source = scratch_.path() / (code.empty() ? "wrapper.cu" : "host.cpp");
  const std::string output = scratch_.path() / "output";
  if (!code.empty()) write_file(source, code);
  std::filesystem::remove(output);
  flags.insert(flags.begin(),
               {find_nvcc(work_), "-Xcompiler=@" + (scratch_.path() / "host.rsp").string(), source,
                "-o", output});
  if (!work_.flags.architecture.empty()) flags.push_back("-arch=" + work_.flags.architecture);
  flags.insert(flags.end(), work_.flags.for_nvcc.begin(), work_.flags.for_nvcc.end());

  const finished_program nvcc = run_program(flags, work_.directory, scratch_);
  errors_ = replace_all(nvcc.errors, source, work_.file.filename().string());
  if (nvcc.succeeded && std::filesystem::exists(output)) return read_file(output, max_ptx_bytes);
  throw std::runtime_error("nvcc failed:\n" + errors_);
}

std::string first_error_in(const std::string& log) {
  const std::size_t at = log.find("error");
  if (at == std::string::npos) return log;
  const std::size_t start = log.find_last_of("/\n", at) + 1;
  return log.substr(start, log.find('\n', at) - start);
}

std::string compile_to_ptx(const unit& work) { return compiler(work).run({"-ptx", "-lineinfo"}); }

std::vector<std::filesystem::path> files_of(const unit& work) {
  compiler nvcc(work);
  nvcc.run({"-M", "-Xcompiler=-H"});  // -H prints each header after a dot for each level, unescaped
  std::set<std::filesystem::path> files{work.file};
  std::istringstream lines(nvcc.errors());
  for (std::string line; std::getline(lines, line);) {
    const std::size_t space = line.find_first_not_of('.');
    if (space > 0 && space < line.size() && line[space] == ' ')
      files.insert(work.directory / line.substr(space + 1));
  }
  return {files.begin(), files.end()};
}

}  // namespace onchip::cli::input
