#pragma once

#include "lowering/differential/script.hpp"

#include <weft/weft.hpp>

namespace weft::differential {

/// Device memory that one program after another runs in.
class workspace {
public:
  explicit workspace(device owner);

  device owner() const { return owner_; }

  /// Makes room for `program` and fills it. A workflow made before may name memory that this replaces.
  void load(const script& program, const state& memory);
  state read(const script& program) const;

  /// Launches with the param and the slots bound.
  run_report run(const script& source, const program& compiled) const;

  array_ref<word> array(const script& program, int number) const;
  const param<word>& parameter() const { return parameter_; }
  const random_source& source() const { return source_; }
  /// Takes what a program sends.
  void hear(span<const word> all, word scalar) const;
  word* address(const script& program, int number) const;
  /// Device memory that holds that address.
  word* const* link(int number) const { return links_.data() + number; }
  const var<word>& variable(int number) const { return variables_.at(number); }
  const var<index_t>& count(int number) const { return counts_.at(number - word_variables); }

private:
  array_ref<word> memory_of(const script& program, int number) const;

  device owner_;
  buffer<word> pool_;
  pinned_buffer<word> pinned_;
  buffer<word*> links_;
  std::vector<var<word>> variables_;
  std::vector<var<index_t>> counts_;
  param<word> parameter_;
  std::vector<slot<word>> slots_;
  random_source source_;
  mutable word heard_ = 0;
};

} // namespace weft::differential
