#include "image.hpp"

#include <algorithm>
#include <cerrno>
#include <cmath>
#include <cstring>
#include <fstream>
#include <stdexcept>

namespace examples {

void write_image(const std::string& path, int side,
                 const std::function<colour(int row, int column)>& colour_at) {
  std::ofstream file(path, std::ios::binary);
  file << "P6\n" << side << ' ' << side << "\n255\n";
  for (int row = side - 1; row >= 0; --row)
    for (int column = 0; column < side; ++column)
      for (const double channel : colour_at(row, column))
        file.put(static_cast<char>(std::lround(255 * std::clamp(channel, 0.0, 1.0))));
  file.close();
  if (!file)
    throw std::runtime_error("cannot write " + path + ": " + std::strerror(errno) + "; give another path");
}

} // namespace examples
