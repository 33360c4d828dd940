#include "indices/index_file.hpp"

#include <algorithm>

#include "common/strings.hpp"
#include "indices/readers.hpp"

namespace onchip::cli {
namespace {

bool looks_like_text(std::string_view start) {
  const auto count_of = [&](std::string_view wanted) {
    return std::ranges::count_if(start, [&](char c) { return is_one_of(c, wanted); });
  };
  const auto separators = count_of(" \t\r\n,;");
  return 30 * separators > std::ssize(start) &&
         10 * (count_of("0123456789.e+") + separators) > 9 * std::ssize(start);
}

void refuse_archives(std::string_view start) {
  if (start.starts_with("PK\3\4")) {
    fail_at_byte(0, "this is a zip archive, such as .npz or .xlsx; use numpy.save, or save as CSV");
  }
  if (start.starts_with("\x1f\x8b")) {
    fail_at_byte(0, "this file is compressed; pipe it through zcat into --indices -");
  }
}

}  // namespace

std::string index_file::display_name() const {
  return name == "-" ? "standard input" : quote(name);
}

std::string read_indices(const index_file& file, unsigned entries, const index_sink& sink) {
  if (file.name == "-") return read_indices(stdin, file, entries, sink);
  const open_file opened(std::fopen(file.name.c_str(), "rb"));
  if (!opened) throw std::system_error(errno, std::generic_category());
  return read_indices(opened.get(), file, entries, sink);
}

std::string read_indices(std::FILE* opened, const index_file& file, unsigned entries,
                         const index_sink& sink) {
  input_file in(opened);
  if (in.window().empty()) fail_at_byte(0, "the file is empty");
  const bool is_npy = npy_magic.starts_with(in.window().substr(0, npy_magic.size()));
  if (!is_npy && (file.type.empty() || file.type == "hex")) {
    refuse_archives(in.window());
    return read_text(in, {entries, file.type == "hex", file.column}, sink);
  }
  if (file.column) throw std::runtime_error("--column is for text, and this is read as binary");
  if (!is_npy) {
    const bool may_be_text = looks_like_text(in.window().substr(0, 4096));
    const auto bits = static_cast<unsigned>(std::stoi(file.type.substr(1)));
    read_raw(in, {file.type[0], bits / 8}, entries, sink);
    return "raw " + file.type +
           (may_be_text ? ", though it looks like text, which needs no --index-type" : "");
  }
  const npy_header header = parse_npy_header(in.window());
  if (!file.type.empty() && file.type != header.type.name()) {
    throw std::runtime_error(
        fmt::format("this is a .npy file of {}, not {}; leave --index-type out", header.type.name(),
                    file.type));
  }
  read_npy(in, header, entries, sink);
  return {};
}

}  // namespace onchip::cli
