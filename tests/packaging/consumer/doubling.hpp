#pragma once

#include <weft/weft.hpp>

/// Doubles the elements until their sum reaches `goal`.
weft::flow double_until(weft::device where, const weft::buffer<int>& values, int goal);
