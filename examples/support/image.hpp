#pragma once

#include <array>
#include <functional>
#include <string>

namespace examples {

/// Red, green and blue, each from 0 to 1. Other values are clamped.
using colour = std::array<double, 3>;

/// Writes a square binary PPM, whose row 0 is at the bottom. Throws `std::runtime_error` if it cannot.
void write_image(const std::string& path, int side,
                 const std::function<colour(int row, int column)>& colour_at);

} // namespace examples
