#pragma once

#include <weft/dsl/data/param.hpp>
#include <weft/dsl/data/slot.hpp>

#include <type_traits>
#include <utility>

namespace weft {

/// What `bind` returns. It holds a copy of the value, or keeps the buffer alive, and can serve many launches.
class [[nodiscard]] launch_binding {
public:
  launch_binding(detail::value_ptr target, detail::value_ptr content)
      : target_(std::move(target)), content_(std::move(content)) {}

  friend const detail::value& target_of(const launch_binding& self) { return *self.target_; }
  friend const detail::value_ptr& content_of(const launch_binding& self) { return self.content_; }

private:
  detail::value_ptr target_;
  detail::value_ptr content_;
};

namespace detail {

template <class T, class Content>
launch_binding make_binding(const param<T>& target, const Content& content) {
  static_assert(std::is_convertible_v<const Content&, T>,
                "weft: a param is bound to a host value that converts to its type; read a var with get()");
  const T converted = without_loss<T>(content);
  return {value_of(target),
          constant_bytes(static_cast<const void*>(std::addressof(converted)), data_type_of<T>())};
}

template <class T, class Content>
launch_binding make_binding(const slot<T>& target, const Content& content) {
  static_assert(std::is_convertible_v<const Content&, array_ref<T>>,
                "weft: a slot is bound to a buffer or a view(...) of its own element type, and only a "
                "slot<const T> takes an array of const");
  const array_ref<T>& bound = content;
  const value_ptr& place = value_of(target);
  const value_ptr& elements = value_of(bound);
  check_fits_slot(*place, *elements, alignof(T));
  return {place, elements};
}

template <class T>
void as_bindable(const param<T>&);
template <class T>
void as_bindable(const slot<T>&);

template <class Target>
concept bindable = requires(const Target& candidate) { detail::as_bindable(candidate); };

} // namespace detail

/// Gives a `param` its value, or a `slot` its array, for the launches that the result is passed to. Throws
/// `usage_error` if the array is too large or misaligned.
// With any other kind of reference, std::bind would be the better match wherever it is visible.
template <detail::bindable Target, class Content>
launch_binding bind(Target&& target, Content&& content) {
  return detail::make_binding(target, content);
}

} // namespace weft
