// What every test file includes: doctest, and the device that this run is for.
#pragma once

#include <doctest/doctest.h>

namespace weft::testing {

/// Whether this run is for the GPU (WEFT_TEST_DEVICE=gpu). If so, no case starts unless one is usable.
bool on_gpu();

/// Whether compute-sanitizer watches this run, with the tool that WEFT_TEST_INSTRUMENTED names. The host then
/// drives every program.
bool is_instrumented() noexcept;
/// Whether that tool is racecheck, which looks only at shared memory and takes milliseconds for each launch.
bool is_under_racecheck() noexcept;

/// Whether functions may be pasted, which WEFT_PASTE=0 forbids.
bool may_paste() noexcept;

/// Skips a case in such a run, because it needs whole graphs or huge arrays.
inline doctest::skip uninstrumented() noexcept { return {is_instrumented()}; }

/// A size or a count that is smaller in such a run, where each launch and each element takes far longer.
template <class T>
T unless_instrumented(T usual, T smaller) noexcept {
  return is_instrumented() ? smaller : usual;
}

/// The same for racecheck alone, which also records each barrier and each access to shared memory.
template <class T>
T unless_racechecked(T usual, T smaller) noexcept {
  return is_under_racecheck() ? smaller : usual;
}

/// A word in the name of a case's suite. With `doctest::test_suite`, a second one would replace the first.
struct case_label {
  const char* word;

  void fill(doctest::detail::TestCase& labelled) const;
};

/// `TEST_CASE("..." * gpu_only())` leaves the case out of the CPU run, without counting it as skipped.
inline case_label gpu_only() noexcept { return {"gpu_only"}; }

/// `TEST_CASE("..." * cpu_only())` leaves the case out of the GPU run, without counting it as skipped.
inline case_label cpu_only() noexcept { return {"cpu_only"}; }

/// `TEST_CASE("..." * with_ptx())` leaves the case out of the run with WEFT_PASTE=0, in the same way.
inline case_label with_ptx() noexcept { return {"with_ptx"}; }

} // namespace weft::testing
