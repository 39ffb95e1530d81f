#include <weft/dsl/core/errors.hpp>
#include <weft/dsl/steps/launch_kernel.hpp>

#include <fmt/format.h>

#include <utility>

namespace weft::detail {
namespace {

/// Far more than any GPU has, and small enough that sums of such sizes do not wrap.
constexpr std::size_t most_scratch = std::size_t{1} << 48;

class raw_kernel final : public frozen_step {
public:
  raw_kernel(const void* entry, const launch_config& config, std::vector<std::size_t> sizes,
             std::vector<bool> is_scratch)
      : frozen_step("launch_kernel", native_form::kernel, std::move(is_scratch)), entry_(entry),
        config_(config), sizes_(std::move(sizes)) {}

  kernel_launch describe_launch(const native_call& call) const override {
    kernel_launch launch{.entry = entry_,
                         .grid = config_.grid,
                         .block = config_.block,
                         .shared_bytes = config_.shared_bytes,
                         .cluster = config_.cluster,
                         .cooperative = config_.cooperative,
                         .fits_device = config_.grid.x == full_occupancy.x,
                         .parameters = {}};
    std::vector<void*> room;
    for (const void* given : frozen_values(call, room)) {
      const auto* const bytes = static_cast<const std::byte*>(given);
      launch.parameters.emplace_back(bytes, bytes + sizes_[launch.parameters.size()]);
    }
    return launch;
  }

private:
  const void* entry_;
  launch_config config_;
  std::vector<std::size_t> sizes_;
};

} // namespace

frozen_step::frozen_step(std::string_view name, native_form form, std::vector<bool> is_scratch)
    : native_step({.name = name, .form = form, .takes_bindings = true, .allows_overlap = true}),
      is_scratch_(std::move(is_scratch)) {}

std::size_t frozen_step::prepare(const native_call& call, bool /*on_gpu*/) const {
  std::size_t total = 0;
  for (std::size_t index = 0; index < is_scratch_.size(); ++index) {
    const std::size_t bytes = is_scratch_[index] ? call.operands[index].as<std::size_t>() : 0;
    if (bytes > most_scratch)
      throw usage_error(
          fmt::format("scratch({}) is more than any GPU has; check that the size is not negative", bytes));
    total += round_up(bytes, scratch_alignment);
  }
  return total;
}

std::vector<const void*> frozen_step::frozen_values(const native_call& call, std::vector<void*>& room) const {
  room.resize(is_scratch_.size());
  std::vector<const void*> values;
  std::byte* free = call.scratch;
  for (std::size_t index = 0; index < is_scratch_.size(); ++index) {
    static_assert(offsetof(raw_array, data) == 0, "an array is passed as the pointer that it starts with");
    const placed_operand& given = call.operands[index];
    values.push_back(is_scratch_[index] || given.known == nullptr ? static_cast<const void*>(&room[index])
                                                                  : given.known);
    room[index] = given.on_device;
    if (is_scratch_[index])
      room[index] = std::exchange(free, free + round_up(given.as<std::size_t>(), scratch_alignment));
  }
  return values;
}

std::shared_ptr<const native_step> raw_kernel_step(const void* entry, const launch_config& config,
                                                   std::vector<std::size_t> sizes,
                                                   std::vector<bool> is_scratch) {
  return std::make_shared<raw_kernel>(entry, config, std::move(sizes), std::move(is_scratch));
}

} // namespace weft::detail
