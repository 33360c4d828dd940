#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "common/strings.hpp"
#include "probe/profile_file.hpp"
#include "probe/unit_rates.hpp"

namespace onchip::cli {
namespace {

struct pen {
  placement place;
  const char* colour;  // from Okabe and Ito's palette, which suits colour blindness
  double width;
  const char* dashes;
};

/// Lines are drawn in this order. Placements often tie, so the lower line of such a pair is wider.
constexpr std::array pens{pen{placement::replicated, "#009e73", 5.5, "none"},
                          pen{placement::shared, "#0072b2", 2.2, "none"},
                          pen{placement::global, "#e69f00", 2.2, "none"},
                          pen{placement::texture, "#888888", 2.2, "none"},
                          pen{placement::constant, "#cc79a7", 4, "none"},
                          pen{placement::param, "#7a1f00", 1.6, "4 3"}};

/// The pattern and the title of each panel.
constexpr std::array panels{std::pair{"random", "Each lane reads a random entry"},
                            std::pair{"linear", "Lanes read 32 entries in a row"},
                            std::pair{"uniform", "All lanes read one entry"}};

std::string as_xml_text(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    const bool special = c == '<' || c == '>' || c == '&';
    escaped += special ? fmt::format("&#{};", int{c}) : std::string(1, c);
  }
  // These two characters are valid in UTF-8, but not in XML.
  return replace_all(replace_all(escaped, "\uFFFE", "\uFFFD"), "\uFFFF", "\uFFFD");
}

class chart {
 public:
  explicit chart(const profile& found) : found_(found), limit_(bank_limit(found.gpu, 4)) {
    double slowest = limit_;
    double fastest = limit_;
    for (const lookup_trial& trial : found.lookups) {
      if (trial.table.entry_bytes != 4) continue;
      trials_.push_back(&trial);
      for (const auto& [place, rate] : trial.lookups_per_second) {
        slowest = std::min(slowest, rate);
        fastest = std::max(fastest, rate);
      }
    }
    std::ranges::stable_sort(trials_, {}, [](const lookup_trial* t) { return t->table.entries; });
    lowest_ = std::log10(slowest / 1.5);
    highest_ = std::log10(fastest * 1.8);
  }

  std::string draw() && {
    const std::string name = as_xml_text(found_.gpu.name);
    add(R"(<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {0} {1}" width="{0}" height="{1}" )"
        R"(role="img" font-family="Helvetica, Arial, sans-serif" font-size="13" fill="#333">)",
        width, height);
    add("<title>Lookups a second against the size of the table, on {}</title>", name);
    add(R"(<rect width="{}" height="{}" rx="8" fill="#fff"/>)", width, height);
    add(R"(<text x="{}" y="28" font-size="17"><tspan font-weight="bold">Billions of 4-byte lookups )"
        R"(a second</tspan> on {}</text>)",
        left, name);
    draw_legend();
    for (std::size_t k = 0; k < panels.size(); ++k) {
      panel_left_ = left + static_cast<double>(k) * (panel_width + gap);
      const auto& [pattern, title] = panels[k];
      draw_axes(title, k == 0);
      for (const pen& with : pens) draw_line(pattern, with);
    }
    label(left + 1.5 * panel_width + gap, height - 12, "middle",
          "Size of the table. A line ends where the table no longer fits. Both axes are "
          "logarithmic.");
    return std::move(svg_) + "</svg>\n";
  }

 private:
  static constexpr double left = 62;
  static constexpr double top = 98;
  static constexpr double gap = 24;
  static constexpr double panel_width = 272;
  static constexpr double panel_height = 290;
  static constexpr double width = left + 3 * (panel_width + gap);
  static constexpr double height = top + panel_height + 56;

  template <class... Parts>
  void add(fmt::format_string<Parts...> element, Parts&&... parts) {
    svg_ += fmt::format(element, std::forward<Parts>(parts)...) + '\n';
  }

  void label(double x, double y, const char* anchor, const std::string& text) {
    add(R"(<text x="{:.1f}" y="{:.1f}" text-anchor="{}">{}</text>)", x, y, anchor, text);
  }

  void stroke(const std::string& points, const pen& with) {
    add(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="{}" stroke-dasharray="{}" )"
        R"(stroke-linejoin="round"/>)",
        points, with.colour, with.width, with.dashes);
  }

  void rule(double x1, double y1, double x2, double y2, const pen& with) {
    stroke(fmt::format("{:.1f},{:.1f} {:.1f},{:.1f}", x1, y1, x2, y2), with);
  }

  [[nodiscard]] double x_of(std::uint64_t bytes) const {
    const auto doublings = [&](std::uint64_t to) {
      return std::log2(static_cast<double>(to) / static_cast<double>(trials_[0]->table.bytes()));
    };
    return panel_left_ + panel_width * doublings(bytes) / doublings(trials_.back()->table.bytes());
  }

  [[nodiscard]] double y_of(double rate) const {
    return top + panel_height * (highest_ - std::log10(rate)) / (highest_ - lowest_);
  }

  void draw_legend() {
    constexpr double y = 53;
    double x = left;
    const auto key = [&](const pen& with, const std::string& text) {
      rule(x, y, x + 24, y, with);
      label(x + 30, y + 4.5, "start", text);
      x += 54 + 7 * static_cast<double>(text.size());
    };
    for (const pen& with : pens) key(with, name_of(with.place));
    key(limit_pen,
        "bank limit, " + grouped(static_cast<std::uint64_t>(std::llround(limit_ / 1e9))));
  }

  void draw_axes(const char* title, bool labels_rates) {
    constexpr pen faint{{}, "#e2e2e2", 1, "none"};
    const double right = panel_left_ + panel_width;
    const double bottom = top + panel_height;
    add(R"(<text x="{}" y="{}" font-weight="bold">{}</text>)", panel_left_, top - 10, title);
    add(R"(<rect x="{}" y="{}" width="{}" height="{}" fill="#f8f8f8"/>)", panel_left_, top,
        panel_width, panel_height);
    for (auto power = static_cast<int>(lowest_); power <= highest_; ++power) {
      for (const double rate : {std::pow(10.0, power), 3 * std::pow(10.0, power)}) {
        const double y = y_of(rate);
        if (y < top || y > bottom) continue;
        rule(panel_left_, y, right, y, faint);
        const std::string billions = rate < 1e9 ? fmt::format("{:g}", rate / 1e9)
                                                : grouped(static_cast<std::uint64_t>(rate / 1e9));
        if (labels_rates) label(left - 7, y + 4.5, "end", billions);
      }
    }
    for (std::uint64_t bytes = 256; bytes < trials_.back()->table.bytes(); bytes *= 16) {
      if (bytes < trials_[0]->table.bytes()) continue;
      rule(x_of(bytes), top, x_of(bytes), bottom, faint);
      label(x_of(bytes), bottom + 19, "middle", in_units(bytes));
    }
    rule(panel_left_, y_of(limit_), right, y_of(limit_), limit_pen);
  }

  void draw_line(std::string_view pattern, const pen& with) {
    std::vector<std::string> points;
    for (const lookup_trial* trial : trials_) {
      if (trial->pattern != pattern || !trial->lookups_per_second.contains(with.place)) continue;
      points.push_back(fmt::format("{:.1f},{:.1f}", x_of(trial->table.bytes()),
                                   y_of(trial->lookups_per_second.at(with.place))));
    }
    stroke(fmt::format("{}", fmt::join(points, " ")), with);
  }

  static constexpr pen limit_pen{{}, "#333333", 1, "2 3"};

  const profile& found_;
  double limit_;
  std::vector<const lookup_trial*> trials_;  // those with 4-byte entries, by table size
  double lowest_ = 0;                        // the ends of the y axis, as powers of ten
  double highest_ = 0;
  double panel_left_ = 0;
  std::string svg_;
};

}  // namespace

std::string as_svg(const profile& found) { return chart(found).draw(); }

}  // namespace onchip::cli
