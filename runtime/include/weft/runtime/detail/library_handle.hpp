#pragma once

#include <weft/dsl/core/device.hpp>
#include <weft/dsl/core/errors.hpp>

#include <memory>
#include <string_view>
#include <type_traits>

namespace weft::detail {

template <class Handle>
using library_handle = std::shared_ptr<std::remove_pointer_t<Handle>>;

/// A handle of `library` for the GPU `where`: one that has been given back, after `reset`, or else one from
/// `create`. None is ever destroyed, since that waits for the whole GPU and breaks every running capture.
/// Throws `usage_error` for `cpu()`.
std::shared_ptr<void> borrow_library_handle(device where, std::string_view library, void* (*create)(),
                                            void (*reset)(void*));

[[noreturn]] void throw_library_error(std::string_view library, std::string_view status);

template <class Handle, auto Create, auto Reset>
library_handle<Handle> make_library_handle(device where, std::string_view library) {
  return std::static_pointer_cast<std::remove_pointer_t<Handle>>(borrow_library_handle(
      where, library, []() -> void* { return Create(); },
      [](void* used) { Reset(static_cast<Handle>(used)); }));
}

} // namespace weft::detail
