// Saves a field as a grey picture.
#pragma once

#include <algorithm>
#include <cmath>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

/// Writes a PGM file, in which the lowest cell is black and the highest is white.
inline void save_picture(const char* name, const std::vector<float>& cells, int columns, int rows) {
  const auto [lowest, highest] = std::minmax_element(cells.begin(), cells.end());
  const float scale = *highest > *lowest ? 255 / (*highest - *lowest) : 0;
  std::ofstream file(name, std::ios::binary);
  file << "P5 " << columns << ' ' << rows << " 255\n";
  for (const float cell : cells) file.put(static_cast<char>(std::lround(scale * (cell - *lowest))));
  if (!file.flush()) throw std::runtime_error(std::string("cannot write ") + name);
}
