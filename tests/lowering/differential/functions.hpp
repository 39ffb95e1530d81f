// What the steps of random programs run. The interpreter states each a second time.
#pragma once

#include "lowering/differential/script.hpp"

#include <weft/weft.hpp>

#include <cuda/atomic>

namespace weft::differential::functions {

struct portable {
  static constexpr bool runs_on_cpu = true;
};

WEFT_FN inline void add_atomically(word& target, word amount) {
  cuda::atomic_ref<word, cuda::thread_scope_device>(target).fetch_add(amount, cuda::memory_order_relaxed);
}

struct unchanged : portable {
  WEFT_FN word operator()(word given) const { return given; }
};

struct two_words {
  word first;
  word second;
};

struct paired : portable {
  WEFT_FN two_words operator()(word a, word b, word c) const { return {.first = a ^ b, .second = c}; }
};

struct no_multiple_of_three : portable {
  WEFT_FN bool operator()(word element) const { return element % 3 != 0; }
};

struct blend : portable {
  bool reads_target = false;

  WEFT_FN void operator()(word from, word& to, word s) const {
    if (reads_target)
      to = to * 3 + (from ^ s);
    else if (from % 8 != 0)
      to = from * 5 + s;
  }
};

struct stir : portable {
  WEFT_FN void operator()(word& to, index_t i, word s) const { to = to * 7 + static_cast<word>(i) + s; }
};

// How a function reaches an array. The last two stand in for the argument that the step declares.
struct declared_array {
  template <class T>
  WEFT_FN span<T> instead_of(span<T> declared) const {
    return declared;
  }
};

struct captured_array {
  span<word> all;

  WEFT_FN span<word> instead_of(span<const word> /*declared*/) const { return all; }
};

struct linked_array {
  word* const* link;
  std::size_t size;

  WEFT_FN span<word> instead_of(span<const word> /*declared*/) const { return {*link, size}; }
};

template <class Array>
struct gather : portable {
  Array held;

  WEFT_FN void operator()(span<const word> declared, word& to, index_t position, word s) const {
    const span<const word> from = held.instead_of(declared);
    const auto i = static_cast<word>(position);
    to = from.empty() ? s : from[(s - i) % static_cast<word>(from.size())] + i;
  }
};

template <class Array>
struct scatter : portable {
  Array held;

  WEFT_FN void operator()(word from, span<word> declared, index_t position, word s) const {
    const span<word> to = held.instead_of(declared);
    if (const auto i = static_cast<std::size_t>(position); i < to.size())
      to[to.size() - 1 - i] = from + s;
  }
};

struct histogram : portable {
  WEFT_FN void operator()(word from, span<word> to, index_t i, word s) const {
    if (!to.empty())
      add_atomically(to[(from + static_cast<word>(i)) % static_cast<word>(to.size())], s + 1);
  }
};

struct keyed : portable {
  WEFT_FN void operator()(word from, const keyed_sums<word>& to, index_t i, word s) const {
    if (to.size() != 0)
      to.add((from + static_cast<word>(i)) % static_cast<word>(to.size()), s + 1);
  }
};

/// Segments that grow from empty to long.
struct segment_start : portable {
  WEFT_FN void operator()(index_t& start, index_t segment, index_t rows, index_t groups) const {
    start = rows * segment * segment / groups;
  }
};

struct weighed : portable {
  WEFT_FN word operator()(word from, index_t i) const { return from * static_cast<word>(2 * i + 1); }
};

struct tally : portable {
  WEFT_FN void operator()(word from, word& total, index_t i, word s) const {
    if (i % 16 == 0)
      add_atomically(total, from ^ s);
  }
};

struct checked : portable {
  WEFT_FN word operator()(word& to, index_t i, word s, failure fail) const {
    if (i == s)
      fail();
    return to += 11;
  }
};

struct checked_in_place : portable {
  WEFT_FN void operator()(word& to, index_t i, word s, failure fail) const { checked{}(to, i, s, fail); }
};

struct scaled : portable {
  WEFT_FN word operator()(word from, word s) const { return from * (s | 1); }
};

struct advanced : portable {
  WEFT_FN word operator()(word& to, word s) const { return to = to * 9 + s; }
};

struct stencil : portable {
  WEFT_FN void operator()(word& to, const neighbourhood<word, 2>& at, word s) const {
    to = at(-1, 0) + 3 * at(0, 1) + 5 * at(1, -1) + s;
  }
};

struct draw : portable {
  WEFT_FN void operator()(word& to, random_stream stream, word s) const { to = to * 3 + stream.bits() + s; }
};

struct once_variable : portable {
  WEFT_FN void operator()(word& changed, word s) const { changed = changed * 13 + s; }
};

struct once_array : portable {
  WEFT_FN void operator()(span<word> to, word s) const {
    if (!to.empty())
      to[s % static_cast<word>(to.size())] += to.back() + 1;
  }
  WEFT_FN void operator()(span<word> to, word s, failure fail) const {
    (*this)(to, s);
    if (s % 8 == 1)
      fail();
  }
};

} // namespace weft::differential::functions
