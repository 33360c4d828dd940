// Parses declarations and statements, and skips whatever does not affect addresses or control flow.
#include <algorithm>
#include <array>
#include <unordered_map>

#include "common/strings.hpp"
#include "inspect/ptx/operands.hpp"

namespace onchip::cli::ptx {
namespace {

class parser {
 public:
  explicit parser(std::string_view text) : in_(text) {}

  module parse_module() && {
    if (!in_.at(".version")) in_.fail("this is not PTX, which begins with .version");
    while (!in_.at(token_kind::end)) parse_top_level();
    return std::move(module_);
  }

 private:
  using source_point = std::array<std::uint32_t, 3>;

  void parse_top_level() {
    if (in_.accept(";")) return;
    const bool is_extern = in_.accept(".extern");
    const bool is_linked =
        is_extern || in_.accept(".visible") || in_.accept(".weak") || in_.accept(".common");
    if (at_declaration()) {
      parse_declaration(nullptr, is_linked, is_extern);
      return;
    }
    const token directive = in_.take(token_kind::directive, "a directive");
    if (directive.text == ".entry" || directive.text == ".func") {
      parse_function(directive.text == ".entry");
    } else if (directive.text == ".file") {
      parse_file();
    } else if (directive.text == ".version" || directive.text == ".target" ||
               directive.text == ".address_size") {
      do in_.take();
      while (in_.accept(","));
    } else {
      skip_directive(directive, /*may_have_body=*/true);
    }
  }

  /// Some directives end with their line and others with a `;`, and each release of PTX adds more.
  /// So one that is not needed ends at either, unless a comma or a bracket continues it.
  void skip_directive(token last, bool may_have_body) {
    if (in_.at(token_kind::end)) in_.fail_for_lack_of("the rest of a directive");
    for (int depth = 0; depth > 0 || !in_.accept(";");) {
      const bool continues = depth > 0 || in_.peek().line == last.line || last.text == "," ||
                             in_.at("(") || (may_have_body && in_.at("{"));
      if (!continues || (depth == 0 && (in_.at("}") || in_.at(token_kind::end)))) return;
      last = in_.take();
      if (last.text == "{" || last.text == "(") ++depth;
      if (last.text == "}" || last.text == ")") --depth;
      if (last.text == "}" && depth == 0) return;
    }
  }

  void parse_file() {
    const std::uint32_t number = take_small_number();
    module_.files[number] = in_.take_string();
    while (in_.accept(",")) in_.take_number();  // the file's time and size
  }

  bool at_declaration() {
    return in_.at(".reg") || (in_.at(token_kind::directive) &&
                              decoded(in_.peek().text).space != state_space::generic);
  }

  void parse_declaration(operand_parser* operands, bool is_linked = false, bool is_extern = false) {
    const bool registers = in_.at(".reg") && operands != nullptr;
    variable common = parse_specifiers();
    common.is_linked = is_linked;
    common.is_extern = is_extern;
    do {
      if (registers) {
        const std::string_view name = in_.take(token_kind::name, "a register").text;
        if (in_.accept("<")) {
          in_.skip_past(">");
        } else {
          names_.declare(name, operands->new_register());
        }
      } else {
        parse_variable(common);
      }
    } while (in_.accept(","));
    if (in_.at("=")) {
      in_.skip_past(";");
    } else {
      in_.expect(";");
    }
  }

  /// Parses specifiers such as `.const .align 4 .v2 .f32`. A space after `.ptr` is the pointee's.
  variable parse_specifiers() {
    variable result;
    std::uint64_t count = 1;
    while (in_.at(token_kind::directive)) {
      const std::string_view directive = in_.take().text;
      const opcode& code = decoded(directive);
      if (directive == ".align") result.alignment = in_.take_number();
      if (directive == ".attribute") in_.skip_past(")");
      while (in_.accept(")")) continue;
      if (result.space == state_space::generic) result.space = code.space;
      if (code.result.bits != 0) result.bytes = code.bytes();
      count *= code.count;
    }
    result.bytes *= count;
    return result;
  }

  std::uint32_t parse_variable(variable declared) {
    declared.name = in_.take(token_kind::name, "a name").text;
    while (in_.accept("[")) {
      declared.bytes *= in_.at("]") ? 0 : in_.take_number();
      in_.skip_past("]");
    }
    declared.is_initialised = in_.at("=");
    const auto id = static_cast<std::uint32_t>(module_.variables.size());
    module_.variables.push_back(declared);
    names_.declare(declared.name, {operand::form::variable, false, id});
    return id;
  }

  std::vector<std::uint32_t> parse_parameters() {
    std::vector<std::uint32_t> list;
    if (!in_.accept("(") || in_.accept(")")) return list;
    do list.push_back(parse_variable(parse_specifiers()));
    while (in_.accept(","));
    in_.expect(")");
    return list;
  }

  void parse_function(bool is_kernel) {
    function parsed;
    parsed.is_kernel = is_kernel;
    if (in_.at(".attribute")) parse_specifiers();
    names_.open.emplace_back();
    parsed.results = parse_parameters();
    parsed.name = in_.take(token_kind::name, "a function's name").text;
    parsed.parameters = parse_parameters();
    for (unsigned i = 0; is_kernel && i < parsed.parameters.size(); ++i) {
      module_.variables[parsed.parameters[i]].kernel_parameter = i + 1;
    }
    parse_attributes(parsed);
    if (!in_.accept(";")) parse_body(parsed);
    names_.close(parsed.targets);
    for (const auto& [label, slot] : names_.open[0].jumps) {
      in_.fail("the function that ends here has no label " + quote(label.substr(0, 40)));
    }

    const operand* const earlier = names_.find(parsed.name);
    if (earlier == nullptr || earlier->kind != operand::form::function) {
      const auto id = static_cast<std::uint32_t>(module_.functions.size());
      names_.declare(parsed.name, {operand::form::function, false, id});
      module_.functions.push_back(std::move(parsed));
    } else if (!parsed.body.empty()) {
      module_.functions[earlier->id] = std::move(parsed);
    }
  }

  void parse_attributes(function& parsed) {
    while (!in_.at("{") && !in_.at(";")) {
      const std::string_view word = in_.take().text;
      if (word == ".reqntid") parsed.required_shape = parse_shape();
      if (word == ".maxntid") parsed.largest_shape = parse_shape();
      if (word == ".pragma") in_.skip_past(";");
    }
  }

  /// Returns nothing for a shape that no block can have.
  std::optional<block_shape> parse_shape() {
    block_shape shape;
    for (unsigned* extent : {&shape.x, &shape.y, &shape.z}) {
      *extent = std::min(take_small_number(), max_block_threads + 1);
      if (!in_.accept(",")) break;
    }
    if (shape.threads() == 0 || shape.threads() > max_block_threads) return {};
    return shape;
  }

  void parse_body(function& parsed) {
    operand_parser operands(in_, names_, parsed);
    location_ = none;
    latest_at_.clear();
    target_lists_.clear();
    do {
      if (in_.accept("{")) {
        if (names_.open.size() > max_nesting + 1) in_.fail("scopes are nested more than 64 deep");
        names_.open.emplace_back();
      } else if (in_.accept("}")) {
        names_.close(parsed.targets);
      } else if (at_declaration()) {
        parse_declaration(&operands);
      } else if (in_.at(token_kind::directive)) {
        parse_inner_directive();
      } else if (!in_.accept(";")) {
        parse_statement(parsed, operands);
      }
    } while (names_.open.size() > 2);
    parsed.body.emplace_back().code.kind = op::ret;  // also the target of a label at the very end
  }

  void parse_inner_directive() {
    const token directive = in_.take();
    if (directive.text == ".loc") {
      parse_location();
    } else if (directive.text == ".file") {
      parse_file();
    } else if (directive.text == ".callprototype") {
      in_.skip_past(";");
    } else if (directive.text == ".branchtargets") {
      std::vector<std::string_view>& list = target_lists_[last_label_];
      do list.push_back(in_.take(token_kind::name, "a label").text);
      while (in_.accept(","));
    } else {
      skip_directive(directive, /*may_have_body=*/false);
    }
  }

  /// `inlined_at` refers to the latest .loc at that position, which may itself be inlined.
  void parse_location() {
    const source_point point = parse_point();
    location parsed{point[0], point[1], point[2]};
    while (in_.accept(",")) {
      if (in_.take().text == "inlined_at") {
        const source_point caller = parse_point();
        const auto found = latest_at_.find(caller);
        parsed.inlined_at = found != latest_at_.end()
                                ? found->second
                                : add_location({caller[0], caller[1], caller[2]});
      } else {
        in_.take();
        if (in_.accept("+")) in_.take_number();
      }
    }
    const std::uint32_t id = add_location(parsed);
    has_location_ = parsed.line != 0;  // code that was moved or merged has line 0
    if (has_location_) location_ = id;
  }

  std::uint32_t add_location(const location& added) {
    module_.locations.push_back(added);
    return latest_at_[{added.file, added.line, added.column}] =
               static_cast<std::uint32_t>(module_.locations.size() - 1);
  }

  source_point parse_point() {
    return {take_small_number(), take_small_number(), take_small_number()};
  }

  void parse_statement(function& parsed, operand_parser& operands) {
    instruction made;
    made.line = in_.peek().line;
    made.location = location_;
    made.has_own_location = has_location_ || location_ == none;
    if (in_.accept("@")) made.guard = operands.parse_guard();
    std::string_view name = in_.take(token_kind::name, "an instruction or \"}\"").text;
    if (in_.accept(":")) {
      names_.open.back().labels[last_label_ = name] =
          static_cast<std::uint32_t>(parsed.body.size());
      return;
    }
    if (in_.at(token_kind::directive)) {  // inline assembly may have a space before a modifier
      std::string joined(name);
      while (in_.at(token_kind::directive)) joined += in_.take().text;
      made.code = decode(joined);
    } else {
      made.code = decoded(name);
    }
    made.first = static_cast<std::uint32_t>(parsed.operands.size());
    if (made.code.kind == op::branch) {
      parse_targets(made, name.starts_with("brx"), parsed, operands);
    } else {
      operands.parse_list(made);
    }
    in_.expect(";");
    parsed.body.push_back(made);
  }

  void parse_targets(instruction& made, bool indexed, function& parsed, operand_parser& operands) {
    if (indexed) {
      parsed.operands.push_back(operands.parse_one());
      made.count = 1;
      in_.expect(",");
    }
    const std::string_view label = in_.take(token_kind::name, "a label").text;
    std::span<const std::string_view> labels(&label, 1);
    if (indexed) labels = target_lists_[label];
    if (labels.empty()) in_.fail("there is no list of targets " + quote(label.substr(0, 40)));
    made.first_target = static_cast<std::uint32_t>(parsed.targets.size());
    made.target_count = static_cast<std::uint32_t>(labels.size());
    for (const std::string_view target : labels) {
      if (parsed.targets.size() == max_targets) in_.fail("a function has over 2^22 branches");
      names_.open.back().jumps.emplace_back(target, parsed.targets.size());
      parsed.targets.push_back(0);
    }
  }

  std::uint32_t take_small_number() {
    return static_cast<std::uint32_t>(std::min<std::uint64_t>(in_.take_number(), none));
  }

  const opcode& decoded(std::string_view name) {
    const auto [entry, is_new] = opcodes_.try_emplace(name);
    if (is_new) entry->second = decode(name);
    return entry->second;
  }

  static constexpr std::size_t max_targets = std::size_t{1} << 22;

  lexer in_;
  module module_;
  scopes names_;
  std::unordered_map<std::string_view, opcode> opcodes_;
  std::uint32_t location_ = none;
  bool has_location_ = false;
  std::map<source_point, std::uint32_t> latest_at_;
  std::string_view last_label_;
  std::map<std::string_view, std::vector<std::string_view>> target_lists_;
};

}  // namespace

module parse(std::string_view text) { return parser(text).parse_module(); }

}  // namespace onchip::cli::ptx
