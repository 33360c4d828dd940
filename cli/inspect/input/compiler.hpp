// Runs nvcc on a source. Each function throws `std::runtime_error`, with nvcc's errors, if it
// fails.
#pragma once

#include "inspect/block_shape.hpp"
#include "inspect/input/process.hpp"
#include "inspect/input/units.hpp"

namespace onchip::cli::input {

/// The name that CUDACXX gives, or `nvcc`.
std::string users_nvcc();

/// nvcc pastes file names into shell commands, so it is given only files in a temporary folder. One
/// of them includes the source, and another holds the preprocessor's flags.
class compiler {
 public:
  explicit compiler(const unit& work);

  /// Compiles the source, or else `code` as a C++ file, with these flags before the unit's. Returns
  /// the output.
  std::string run(word_list flags, const std::string& code = "");

  /// The standard error of the last run.
  [[nodiscard]] const std::string& errors() const { return errors_; }

 private:
  const unit& work_;
  temporary_folder scratch_;
  std::string errors_;
};

/// The line of a compiler's output that has its first error, without the file's folder.
std::string first_error_in(const std::string& log);

std::string compile_to_ptx(const unit& work);

/// The source and every header that it includes, spelled as the preprocessor found them.
std::vector<std::filesystem::path> files_of(const unit& work);

/// Compiles the host code, and reads the shapes of its launches from the result.
launch_shapes find_launches(const unit& work);

}  // namespace onchip::cli::input
