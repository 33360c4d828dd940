#include "indices/json_objects.hpp"

#include <fmt/format.h>

#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <stdexcept>

#include "common/wording.hpp"
#include "indices/items.hpp"
#include "indices/text_layout.hpp"
#include "indices/text_numbers.hpp"

namespace onchip::cli {
namespace {

class text_buffer : public std::streambuf {
 public:
  text_buffer(std::string_view top, text_source& rest) : rest_(rest) { show(top); }

 protected:
  int_type underflow() override {
    show(rest_.next(max_top_bytes));
    return piece_.empty() ? traits_type::eof() : traits_type::to_int_type(piece_[0]);
  }

 private:
  void show(std::string_view piece) {
    piece_ = piece;
    setg(piece_.data(), piece_.data(), piece_.data() + piece_.size());
  }

  text_source& rest_;
  std::string piece_;
};

/// Receives the events of nlohmann's SAX parser. A value belongs to the nearest key that is no
/// number, since pandas writes the labels of rows as keys.
class key_picker {
 public:
  key_picker(const text_request& asked, const index_sink& sink)
      : asked_(asked), sink_(sink), picked_(asked.column) {}

  bool null() { return value("null"); }
  bool boolean(bool truth) { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) { return value(text); }
  bool string(const std::string& text) { return value(text, asked_.hex); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }
  static bool start_array(std::size_t /*size*/) { return true; }
  static bool end_array() { return true; }

  bool start_object(std::size_t /*size*/) {
    keys_.push_back(keys_.back());
    return true;
  }
  bool key(const std::string& name) {
    const std::string& outer = keys_[keys_.size() - 2];
    keys_.back() = number_in(name, false) && !outer.empty() ? outer : name;
    return true;
  }
  bool end_object() {
    keys_.pop_back();
    return true;
  }

  [[noreturn]] bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                                const std::exception& problem) const {
    const std::string_view what = problem.what();  // it starts with the library's code in brackets
    throw std::runtime_error(
        fmt::format("the JSON{} is damaged or cut off: {:.200}",
                    records > 0 ? fmt::format(" of record {}", records + 1) : "",
                    printable(what.substr(what.find(' ') + 1))));
  }

  std::string finish() {
    std::vector<std::string> names;
    for (const auto& [name, values] : seen_) {
      if (values.has_numbers) names.push_back(name);
    }
    if (names.empty()) throw std::runtime_error("no key of the JSON has numbers");
    if (!picked_ || (!asked_.column && names.size() > 1)) {
      throw std::runtime_error("several keys have numbers; pick one with --column: " +
                               listed(names));
    }
    if (!seen_.contains(*picked_)) {
      throw std::runtime_error(fmt::format("no key {} has values; those with numbers are {}",
                                           quote(*picked_), listed(names)));
    }
    if (const std::string& problem = seen_[*picked_].problem; !problem.empty()) {
      throw std::runtime_error(fmt::format("key {}, {}", quote(*picked_), problem));
    }
    sink_(indices_);
    return "key " + quote(*picked_);
  }

  std::uint64_t records = 0;  ///< that were parsed to their end

 private:
  /// A problem waits for the end, where it is known which key matters.
  struct values_of_key {
    std::uint64_t count = 0;
    bool has_numbers = false;
    std::string problem;
  };

  bool value(const std::string& text, bool hex = false) {
    constexpr std::size_t most_held = 1 << 16;
    values_of_key& values = seen_[keys_.back()];
    const std::optional<double> number = number_in(text, hex);
    ++values.count;
    values.has_numbers |= number.has_value();
    if (number && !picked_) picked_ = keys_.back();
    if (number && is_index(*number, asked_.entries)) {
      if (picked_ == keys_.back()) indices_.push_back(static_cast<std::uint32_t>(*number));
    } else if (values.problem.empty()) {
      values.problem = fmt::format("value {}: {}", values.count,
                                   complaint_about(text, {asked_.entries, hex, {}}));
    }
    if (indices_.size() == most_held) {
      sink_(indices_);
      indices_.clear();
    }
    return true;
  }

  const text_request& asked_;
  const index_sink& sink_;
  std::optional<std::string> picked_;
  std::vector<std::string> keys_{""};  // of the objects that are open, after one for the outside
  std::map<std::string, values_of_key> seen_;
  std::vector<std::uint32_t> indices_;
};

}  // namespace

bool has_json_objects(std::string_view top) {
  const std::size_t brace = top.find_first_not_of("[ \t\r\n");
  return brace != std::string_view::npos && top[brace] == '{' &&
         trimmed(top.substr(brace + 1)).starts_with('"');
}

std::string read_json_objects(std::string_view top, text_source& rest, const text_request& asked,
                              const index_sink& sink) {
  text_buffer buffer(top, rest);
  std::istream in(&buffer);
  in.exceptions(std::ios::badbit);  // or the stream would swallow a failure to read
  key_picker picker(asked, sink);
  for (; !(in >> std::ws).eof(); ++picker.records) {
    nlohmann::json::sax_parse(in, &picker, nlohmann::json::input_format_t::json, /*strict=*/false);
  }
  return picker.finish();
}

}  // namespace onchip::cli
