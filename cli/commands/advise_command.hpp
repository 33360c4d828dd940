// The arguments of `onchip advise`.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "advise/advise.hpp"
#include "commands/command.hpp"
#include "indices/patterns.hpp"

namespace onchip::cli {

class advise_command {
 public:
  explicit advise_command(CLI::App& app) {
    std::vector<std::string> types(entry_types.size());
    std::ranges::transform(entry_types, types.begin(), &entry_type::name);
    const std::vector<std::string> patterns(pattern_names.begin(), pattern_names.end());
    CLI::App& command = *app.add_subcommand("advise", "Say where a read-only table should live");
    command.add_option("--entries", request_.entries, "Entries in the table")
        ->required()
        ->type_name("N")
        ->transform(whole_number(1, max_entries));
    command.add_option("--type", type_, "Type of an entry")
        ->transform(short_type_name)
        ->check(CLI::IsMember(types))
        ->capture_default_str();
    auto* pattern =
        command.add_option("--pattern", request_.pattern, "How the lanes of a warp read it")
            ->check(CLI::IsMember(patterns))
            ->default_val("random");
    auto* indices =
        add_file_option(
            command, "--indices", file_,
            "Indices, 32 to a warp: .npy, text, JSON or a raw dump; - is standard input")
            ->excludes(pattern);
    command
        .add_option("--index-type", index_type_,
                    "Type of the numbers in a raw dump, or hex for text in hex without 0x")
        ->check(CLI::IsMember(index_type_names))
        ->needs(indices);
    command
        .add_option("--column", column_,
                    "The column to read, by its name in a header or its JSON key")
        ->type_name("NAME")
        ->needs(indices);
    command
        .add_option("--reads-per-block", request_.reads_per_block,
                    "Reads by all threads of a block; by default enough to repay staging")
        ->type_name("N")
        ->transform(whole_number(1, max_block_reads));
    add_profile_option(command, request_.profile, "Estimate for this GPU");
    command.add_option("--format", format_, "Form of the report")
        ->check(CLI::IsMember({"text", "json"}))
        ->capture_default_str();
    command.footer("Example: onchip advise --entries 256 --type u8 --indices photograph.npy");
  }

  [[nodiscard]] command_result run() {
    request_.type = *std::ranges::find(entry_types, type_, &entry_type::name);
    if (file_) request_.file = {*file_, index_type_, column_};
    const advice result = advise(request_);
    return {format_ == "json" ? as_json(result) : as_text(result)};
  }

 private:
  /// Turns NumPy's "uint8" into "u8". Any other text stays, for the message that refuses it.
  static std::string short_type_name(const std::string& name) {
    for (const std::string_view kind : {"uint", "int", "float", "bfloat"}) {
      if (!name.starts_with(kind)) continue;
      const std::string brief = name.substr(0, kind == "bfloat" ? 2 : 1) + name.substr(kind.size());
      if (std::ranges::count(entry_types, brief, &entry_type::name) != 0) return brief;
    }
    return name;
  }

  advice_request request_;
  std::optional<std::string> file_;
  std::string index_type_;
  std::optional<std::string> column_;
  std::string type_ = "f32";
  std::string format_ = "text";
};

}  // namespace onchip::cli
