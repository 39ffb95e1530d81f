#pragma once

#include <weft/lowering/detail/frame.hpp>

#include <cstddef>
#include <cstdint>
#include <cstring>

namespace weft::detail {

/// Typed access to a block's frame.
class frame_view {
public:
  /// On the GPU, `base` is an address in shared memory. Held as a pointer, it would make every access
  /// generic.
  WEFT_DETAIL_INLINE explicit frame_view(std::uintptr_t base) : base_(base) {}

  template <class T>
  WEFT_DETAIL_INLINE T& place(unsigned offset) const {
#ifdef __CUDA_ARCH__
    return *static_cast<T*>(__cvta_shared_to_generic(address(offset)));
#else
    return *reinterpret_cast<T*>(base_ + offset); // NOLINT(performance-no-int-to-ptr)
#endif
  }
  WEFT_DETAIL_INLINE unsigned address(unsigned offset) const { return static_cast<unsigned>(base_) + offset; }
  WEFT_DETAIL_INLINE frame_header& header() const { return place<frame_header>(0); }
  WEFT_DETAIL_INLINE bool failed() const { return header().problem.mark != 0; }

private:
  std::uintptr_t base_;
};

/// An instruction, fetched from its frame. It stays packed, which takes fewer registers than its members
/// would.
class site : public frame_view {
public:
  WEFT_DETAIL_INLINE site(const frame_view& frame, unsigned at) : frame_view(frame), at_(at) {
#ifdef __CUDA_ARCH__
    // Two loads at once. The compiler would load each member where it is used, and wait each time.
    asm volatile("ld.shared.v4.u32 {%0, %1, %2, %3}, [%8];\n\tld.shared.v4.u32 {%4, %5, %6, %7}, [%8 + 16];"
                 : "=r"(words_[0]), "=r"(words_[1]), "=r"(words_[2]), "=r"(words_[3]), "=r"(words_[4]),
                   "=r"(words_[5]), "=r"(words_[6]), "=r"(words_[7])
                 : "r"(address(at)));
#else
    std::memcpy(words_, &place<instruction>(at), sizeof words_);
#endif
  }

  WEFT_DETAIL_INLINE unsigned at() const { return at_; }
  WEFT_DETAIL_INLINE opcode code() const { return static_cast<opcode>(words_[0] & 0xFF); }
  WEFT_DETAIL_INLINE int operation() const {
    return static_cast<int>(half(offsetof(instruction, operation)));
  }
  WEFT_DETAIL_INLINE unsigned next() const { return half(offsetof(instruction, next)); }
  WEFT_DETAIL_INLINE unsigned on_stop() const { return half(offsetof(instruction, on_stop)); }
  /// What `fault_report::mark` is for a fault here.
  WEFT_DETAIL_INLINE std::uint32_t mark() const { return words_[offsetof(instruction, statement) / 4] + 1; }

  /// What comes next unless the block has to stop.
  WEFT_DETAIL_INLINE unsigned successor() const {
    return place<unsigned>(half(offsetof(instruction, test))) != 0 ? next()
                                                                   : half(offsetof(instruction, otherwise));
  }

  /// For an `operand` that is a constant. Any other would move the instruction out of registers.
  WEFT_DETAIL_INLINE unsigned number(int operand) const {
    return operand < instruction::near_operands ? half(operand_offset(operand)) : any_number(operand);
  }
  WEFT_DETAIL_INLINE unsigned any_number(int operand) const {
    return place<frame_offset>(at_ + operand_offset(operand));
  }
  template <class T>
  WEFT_DETAIL_INLINE T& cell(int operand) const {
    return place<T>(number(operand));
  }
  template <class T>
  WEFT_DETAIL_INLINE const T& read(int operand) const {
    return cell<T>(operand);
  }

  WEFT_DETAIL_INLINE void fail(fault reason, index_t first = 0, index_t second = 0, index_t third = 0) const {
    if (!failed())
      header().problem = {.mark = mark(), .reason = reason, .details = {first, second, third}};
  }

private:
  static WEFT_DETAIL_INLINE unsigned operand_offset(int operand) {
    return static_cast<unsigned>(offsetof(instruction, operands) + operand * sizeof(frame_offset));
  }
  WEFT_DETAIL_INLINE unsigned half(std::size_t offset) const {
    return offset % 4 == 0 ? words_[offset / 4] & 0xFFFF : words_[offset / 4] >> 16;
  }

  unsigned at_;
  std::uint32_t words_[sizeof(instruction) / 4];
};

/// A site at which any thread of the block may fail. The first of them gives the reason.
struct shared_site {
  const site& here;

  WEFT_DETAIL_INLINE void fail(fault reason, index_t first, index_t second, index_t third) const {
#ifdef __CUDA_ARCH__
    fault_report& problem = here.header().problem;
    if (atomicCAS(&problem.mark, 0U, here.mark()) != 0)
      return;
    problem.reason = reason;
    problem.details[0] = first;
    problem.details[1] = second;
    problem.details[2] = third;
#else
    here.fail(reason, first, second, third);
#endif
  }
};

} // namespace weft::detail
