// Applies edits to files, and prints them as a diff.
#include <deque>

#include "inspect/fix/fix.hpp"

namespace onchip::cli::fix {
namespace {

/// The lines of a text, each with its line end.
std::vector<std::string_view> lines_of(std::string_view text) {
  std::vector<std::string_view> lines;
  for (; !text.empty(); text.remove_prefix(lines.back().size())) {
    lines.push_back(text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1));
  }
  return lines;
}

/// As git writes a path: in quotes if it has odd characters, and before a tab if it has a space.
std::string in_header(const std::string& path) {
  std::string escaped;
  for (const char c : path) {
    const auto byte = static_cast<unsigned char>(c);
    const bool is_odd = byte < ' ' || byte >= 0x7f || c == '"' || c == '\\';
    escaped += is_odd ? fmt::format("\\{:03o}", byte) : std::string(1, c);
  }
  return (escaped == path ? path : '"' + escaped + '"') + (is_one_of(' ', path) ? "\t" : "");
}

std::string marked(char mark, std::string_view line) {
  return fmt::format("{}{}{}", mark, line,
                     line.ends_with('\n') ? "" : "\n\\ No newline at end of file\n");
}

/// An edit stays within its line, so the old and the new lines pair up.
std::string hunks_of(const edited_file& file) {
  constexpr std::size_t context = 3;
  const std::vector<std::string_view> before = lines_of(file.before);
  const std::vector<std::string_view> after = lines_of(file.after);
  std::string diff;
  for (std::size_t changed = 0; changed < before.size(); ++changed) {
    if (before[changed] == after[changed]) continue;
    const std::size_t first = changed - std::min(changed, context);
    for (std::size_t next = changed; next < before.size() && next <= changed + 2 * context;
         ++next) {
      if (before[next] != after[next]) changed = next;
    }
    const std::size_t end = std::min(changed + 1 + context, before.size());
    diff += fmt::format("@@ -{0},{1} +{0},{1} @@\n", first + 1, end - first);
    for (std::size_t k = first; k < end; ++k) {
      diff += before[k] == after[k] ? marked(' ', before[k])
                                    : marked('-', before[k]) + marked('+', after[k]);
    }
  }
  return diff;
}

}  // namespace

file_edits edited_files(std::vector<edit> edits) {
  // From the end, so that the offsets stay true. The findings of one declaration share its edit.
  const auto place = [](const edit& each) { return std::tie(each.start.file, each.offset); };
  std::ranges::sort(edits, std::greater{}, place);
  edits.erase(std::ranges::unique(edits, {}, place).begin(), edits.end());
  file_edits files;
  for (const edit& each : edits) {
    const auto [entry, is_new] = files.try_emplace(each.start.file);
    auto& [before, after] = entry->second;
    if (is_new) before = after = source_file(each.start.file).text();
    if (is_new && std::hash<std::string_view>()(before) != each.file_hash) {
      throw std::runtime_error(quote(each.start.file) + " was changed while it was analysed");
    }
    after.replace(each.offset, each.removed.size(), each.inserted);
  }
  return files;
}

file_edits edited_files(const std::vector<finding>& findings) {
  std::vector<edit> edits;
  for (const finding& found : findings)
    edits.insert(edits.end(), found.edits.begin(), found.edits.end());
  return edited_files(std::move(edits));
}

void write_all(const file_edits& files) {
  const input::temporary_folder delays_signals;
  // Both versions are written first. Then only renames are left, also to undo a failure.
  std::deque<std::pair<output_file, output_file>> versions;
  for (const auto& [name, text] : files) {
    auto& [patched, original] = versions.emplace_back(name, name);
    patched.prepare(text.after);
    original.prepare(text.before);
  }
  for (std::size_t done = 0; done < versions.size(); ++done) {
    try {
      versions[done].first.commit();
    } catch (const std::runtime_error&) {
      while (done > 0) versions[--done].second.commit();
      throw;
    }
  }
}

std::string as_diff(const file_edits& files) {
  std::string diff;
  for (const auto& [name, text] : files) {
    diff += fmt::format("--- {}\n+++ {}\n{}", in_header("a/" + name), in_header("b/" + name),
                        hunks_of(text));
  }
  return diff;
}

}  // namespace onchip::cli::fix
