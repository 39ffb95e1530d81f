#pragma once

#include <weft/dsl/detail/condition.hpp>
#include <weft/dsl/scalar_operators.hpp>
#include <weft/lowering/detail/kernel_description.hpp>

#include <cstdint>

// The conditions and counts that the library holds device code for. With them a file that nvcc never sees can
// put flows in branches and loops.
namespace weft::detail {

template <class... Codes>
using conditions = operation_set<evaluation<applied<truth, Codes>>...>;

template <class Left, class Right, class... Comparisons>
using compared_by = conditions<applied<Comparisons, leaf<Left>, leaf<Right>>...>;

template <class Left, class Right>
using comparisons =
    compared_by<Left, Right, is_equal, is_unequal, is_less, is_at_most, is_greater, is_at_least>;

template <class... T>
using truth_tests = conditions<leaf<T>..., applied<invert_truth, leaf<T>>...>;

template <class... T>
using counts = operation_set<evaluation<applied<to_passes, leaf<T>>>...>;

template <class... T>
auto compared_with_own_type_and_int() -> decltype((... + (comparisons<T, T>{} + comparisons<T, int>{})));

using precompiled_operations =
    decltype(truth_tests<bool, int, unsigned, index_t, std::uint64_t>{} +
             counts<int, unsigned, std::uint64_t>{} + comparisons<int, int>{} + comparisons<int, index_t>{} +
             comparisons<float, double>{} +
             compared_with_own_type_and_int<unsigned, index_t, std::uint64_t, float, double>());

template <class Operation>
concept precompiled = precompiled_operations::contains<Operation>;

/// The kernel of `precompiled_operations`.
const kernel_description& precompiled_kernel();

} // namespace weft::detail
