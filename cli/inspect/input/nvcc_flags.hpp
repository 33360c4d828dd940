// Sorts the flags of a compilation by how each can reach the compiler without a shell expanding it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "inspect/input/shell_words.hpp"

namespace onchip::cli::input {

/// nvcc pastes its arguments into shell commands, so macros and paths must bypass its command line.
struct nvcc_flags {
  word_list for_nvcc;        ///< with no character that a shell acts on
  word_list for_host;        ///< any text, for a response file of the host's preprocessor
  word_list headers;         ///< the files of -include
  std::string architecture;  ///< the newest that was named, since -ptx takes only one
  bool is_cuda = false;      ///< -x cu makes any file CUDA

  /// The architecture of `later`, if it has one, replaces this one.
  void append(const nvcc_flags& later);
};

/// A user's unknown flags are passed on. A database's are dropped, since some start programs. A
/// database's wrapper around nvcc takes flags as the host compiler spells them.
enum class flag_origin : std::uint8_t { user, database, wrapper };

/// Relative paths start from `directory`.
nvcc_flags sort_flags(const word_list& words, flag_origin origin,
                      const std::filesystem::path& directory);

/// Throws, naming the character, if `word` has one that is neither plain nor in `harmless`.
void refuse_shell_syntax(const std::string& word, std::string_view harmless);

}  // namespace onchip::cli::input
