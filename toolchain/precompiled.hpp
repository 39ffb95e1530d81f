// Other projects' headers that nearly every file includes. Precompiling them halves the time of a .cpp file.
#include <cuda_runtime_api.h>

#include <boost/hana/basic_tuple.hpp>
#include <cuda/std/__functional/operations.h>
#include <cuda/std/mdspan>
#include <cuda/std/span>

#include <algorithm>
#include <cmath>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <unordered_map>
#include <variant>
#include <vector>
