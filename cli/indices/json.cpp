#include <istream>
#include <map>
#include <nlohmann/json.hpp>

#include "indices/text.hpp"

namespace onchip::cli {
namespace {

/// Only through a stream does nlohmann-json parse one value after another.
struct view_buffer : std::streambuf {
  explicit view_buffer(std::string_view text) {
    char* const first = const_cast<char*>(text.data());
    setg(first, first, first + text.size());
  }
};

/// Receives the events of nlohmann-json's SAX parser. A value belongs to the nearest enclosing key
/// that is not a number, because pandas writes row labels as keys.
class json_reader {
 public:
  json_reader(const text_options& options, const index_sink& sink)
      : options_(options), out_(options, sink), picked_(options.column) {}

  std::string read(std::istream& in) {
    for (; !(in >> std::ws).eof(); ++record_) {
      nlohmann::json::sax_parse(in, this, nlohmann::json::input_format_t::json, /*strict=*/false);
    }
    std::vector<std::string> names;
    for (const auto& [name, values] : by_key_) {
      if (values.has_numbers) names.push_back(name);
    }
    if (names.empty()) throw std::runtime_error("no key of the JSON has numbers");
    if (!picked_ || (!options_.column && names.size() > 1)) {
      throw std::runtime_error("several keys have numbers; pick one with --column: " +
                               quoted_list(names));
    }
    const std::string key = "key " + quote(*picked_);
    const key_values& values = by_key_[*picked_];
    if (values.count == 0) {
      throw std::runtime_error("no " + key + " has values; those with numbers are " +
                               quoted_list(names));
    }
    if (!values.problem.empty()) throw std::runtime_error(key + ", " + values.problem);
    out_.flush();
    return key;
  }

  bool null() { return value("null"); }
  bool boolean(bool truth) { return value(truth ? "true" : "false"); }
  bool number_integer(std::int64_t number) { return value(std::to_string(number)); }
  bool number_unsigned(std::uint64_t number) { return value(std::to_string(number)); }
  bool number_float(double /*number*/, const std::string& text) { return value(text); }
  bool string(const std::string& text) { return value(text, options_.hex); }
  static bool binary(const nlohmann::json::binary_t& /*bytes*/) { return true; }
  static bool start_array(std::size_t /*size*/) { return true; }
  static bool end_array() { return true; }

  bool start_object(std::size_t /*size*/) {
    keys_.push_back(keys_.back());
    return true;
  }
  bool key(const std::string& name) {
    const std::string& outer = keys_[keys_.size() - 2];
    keys_.back() = parse_number(name) && !outer.empty() ? outer : name;
    return true;
  }
  bool end_object() {
    keys_.pop_back();
    return true;
  }

  [[noreturn]] bool parse_error(std::size_t /*byte*/, const std::string& /*token*/,
                                const std::exception& problem) const {
    throw std::runtime_error(fmt::format("the JSON{} is damaged or cut off: {}",
                                         record_ > 1 ? fmt::format(" of record {}", record_) : "",
                                         printable(cause_of(problem))));
  }

 private:
  struct key_values {
    std::uint64_t count = 0;
    bool has_numbers = false;
    std::string problem;  // reported only at the end, when it is known which key holds the indices
  };

  bool value(const std::string& text, bool hex = false) {
    key_values& values = by_key_[keys_.back()];
    const std::optional<double> number = parse_number(text, hex);
    ++values.count;
    values.has_numbers |= number.has_value();
    if (number && !picked_) picked_ = keys_.back();
    if (number && is_index(*number, options_.entries)) {
      if (picked_ == keys_.back()) out_.add_index(*number);
    } else if (values.problem.empty()) {
      values.problem =
          fmt::format("value {}: {}", values.count, why_not_index(text, {options_.entries, hex}));
    }
    return true;
  }

  const text_options& options_;
  index_writer out_;
  std::optional<std::string> picked_;
  std::uint64_t record_ = 1;
  std::vector<std::string> keys_{""};  // the current key at the top level and in each open object
  std::map<std::string, key_values> by_key_;
};

}  // namespace

std::string read_json_objects(std::string_view text, const text_options& options,
                              const index_sink& sink) {
  view_buffer buffer(text);
  std::istream in(&buffer);
  return json_reader(options, sink).read(in);
}

}  // namespace onchip::cli
