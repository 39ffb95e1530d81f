#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/syntax/parameter.hpp>

#include <fmt/format.h>

#include <cstdint>
#include <mutex>
#include <string_view>

namespace weft::detail {
namespace {

/// Lowering stands a range of symbolic addresses in for each slot, and all of them must fit in 63 bits.
constexpr std::uint64_t max_slot_bytes = std::uint64_t{1} << 44;

struct parameter_home {
  std::source_location declared;
  std::mutex mutex;
  value_ptr standing;
};

parameter_home& home_of(const value& parameter) {
  return *static_cast<parameter_home*>(parameter.bytes.get());
}

std::shared_ptr<value> make_parameter(data_type type, std::source_location declared) {
  auto made = std::make_shared<value>();
  made->kind = value_kind::parameter;
  made->type = type;
  made->bytes = std::make_shared<parameter_home>();
  home_of(*made).declared = declared;
  return made;
}

} // namespace

value_ptr make_param(data_type type, std::source_location declared) { return make_parameter(type, declared); }

value_ptr make_slot(index_t capacity, std::size_t element_size, std::source_location declared) {
  const auto most = static_cast<index_t>(max_slot_bytes / element_size);
  if (capacity < 0 || capacity > most)
    throw usage_error(
        fmt::format("a slot cannot hold {} elements; give a maximum size from 0 to {}", capacity, most));
  std::shared_ptr<value> made = make_parameter(data_type_of<raw_array>(), declared);
  made->element_size = element_size;
  made->capacity = capacity;
  return made;
}

void set_standing_value(const value& parameter, value_ptr content) {
  parameter_home& home = home_of(parameter);
  const std::scoped_lock lock(home.mutex);
  home.standing = std::move(content);
}

value_ptr standing_value(const value& parameter) {
  parameter_home& home = home_of(parameter);
  const std::scoped_lock lock(home.mutex);
  if (!home.standing)
    throw usage_error(describe_parameter(parameter) +
                      (parameter.element_size != 0
                           ? " is not bound; pass bind(slot, array) to every launch"
                           : " has no value; pass bind(param, value) to the launch, or call set(value)"));
  return home.standing;
}

std::string describe_parameter(const value& parameter) {
  const std::source_location& declared = home_of(parameter).declared;
  const std::string_view path = declared.file_name();
  return fmt::format("{} declared at {}:{}", parameter.element_size != 0 ? "the slot" : "the param",
                     path.substr(path.find_last_of('/') + 1), declared.line());
}

void check_fits_slot(const value& target, const value& array, std::size_t alignment) {
  if (array.kind != value_kind::constant)
    throw usage_error(describe_parameter(target) +
                      " cannot be bound to a slot, or to a slice that the device works out; bind a buffer, "
                      "a view, or a slice of one at host offsets");
  if (array.memory)
    array.memory->check_shared();
  if (array.capacity > target.capacity)
    throw usage_error(
        fmt::format("{} holds at most {} elements, and was given {}; declare it larger, or bind a slice",
                    describe_parameter(target), target.capacity, array.capacity));
  if (reinterpret_cast<std::uintptr_t>(fixed_memory(array).data) % alignment != 0)
    throw usage_error(fmt::format(
        "{} was given a view that is not aligned to {} bytes, as its elements need; align the pointer",
        describe_parameter(target), alignment));
}

} // namespace weft::detail
