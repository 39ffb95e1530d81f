#include "lowering/analysis/effects.hpp"
#include "lowering/analysis/queries.hpp"
#include "lowering/passes/passes.hpp"
#include "lowering/snippets/snippet_library.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/view/map.hpp>

#include <array>
#include <cstring>
#include <map>

namespace weft::detail {
namespace {

std::string advice_for(missing_ptx reason, const target& device) {
  const int architecture = device.is_gpu() ? device.reads.architecture : 90;
  switch (reason) {
  case missing_ptx::not_built:
    return fmt::format("Add -gencode arch=compute_{0},code=compute_{0} to nvcc's flags, or write "
                       "-arch=sm_{0}: a file has no "
                       "PTX for this GPU, so its functions cannot fuse or stay resident.",
                       architecture);
  case missing_ptx::debug_build:
    return "Replace -G with -lineinfo in nvcc's flags: functions built with -G cannot fuse or stay resident.";
  case missing_ptx::too_new:
    return fmt::format(
        "Update the driver, or build with CUDA {}: it cannot read a file's PTX, so that file's functions "
        "cannot fuse or stay resident.",
        device.reads.version < 90 ? "12.8" : "13.0");
  default:
    return fmt::format(
        "Build with nvcc 12.8 or 13.0 and -arch=sm_{}: weft or the driver cannot read a file's PTX, so its "
        "functions cannot fuse or stay resident.",
        architecture);
  }
}

using variable_places = std::vector<std::optional<address_range>>;

class examiner {
public:
  examiner(ir& program, const target& device) : program_(program), device_(device) {}

  void examine(node& holder) {
    owner_ = holder.statement;
    const syntax& source = *program_.statements[owner_].source;
    if (auto* const step = holder.as<step_node>();
        step != nullptr && step->inspected && !source.declared && !step->opaque) {
      is_trusted_ = false;
      function_call seen{.target = *step->inspected, .arguments = {}, .memory = std::move(step->memory)};
      inspect(seen);
      step->memory = std::move(seen.memory);
      step->opaque = seen.opaque;
    }
    function_call* call = nullptr;
    change_operands(holder, {.calls = [&](function_call& found, statement_id /*owner*/) { call = &found; }});
    if (call == nullptr)
      return;
    std::vector<callee*> functions{&call->target};
    if (auto* const elements = holder.as<parallel_loop>())
      if (std::optional<reduction_target>& reduces = elements->steps.front().reduces)
        functions.push_back(&reduces->combine);
    const auto* const loop = holder.as<parallel_loop>();
    has_whole_warps_ = loop != nullptr && is_multiple(loop->extent, warp_width);
    constexpr std::array own_kinds{syntax_kind::batched, syntax_kind::copy, syntax_kind::fill,
                                   syntax_kind::flip};
    is_own_ = !holder.is<evaluate_node>() &&
              (ranges::contains(own_kinds, source.kind) || (source.native && !source.generated));
    is_trusted_ = is_own_ || (!holder.is<evaluate_node>() && source.declared);
    for (callee* function : functions) {
      examine_function(*function, *call);
      if (function->code == nullptr)
        holder.shares = kernel_sharing::none;
    }
  }

private:
  void advise(const std::string& advice) {
    if (!ranges::contains(program_.advice, advice))
      program_.advice.push_back(advice);
  }

  const snippet* find_snippet(const function_type& function) {
    if (device_.pastes == pasting::turned_off) {
      advise("Unset WEFT_PASTE: with 0, no function can fuse or stay resident.");
      return nullptr;
    }
    const auto [known, added] = snippets_.try_emplace(&function);
    if (added)
      known->second =
          device_.pastes == pasting::allowed ? snippet_of(function, device_.reads) : missing_ptx::unreadable;
    if (const auto* const reason = std::get_if<missing_ptx>(&known->second)) {
      advise(advice_for(*reason, device_));
      return nullptr;
    }
    return std::get<const snippet*>(known->second);
  }

  void make_opaque(function_call& call, std::string_view cause) {
    call.varies = true;
    if (is_trusted_)
      return;
    call.opaque = true;
    add_note(program_, owner_,
             fmt::format("is opaque: {}; pass what it touches as arguments, or mark it .declared()", cause));
  }

  void examine_function(callee& function, function_call& call) {
    const snippet* const code = find_snippet(*function.function);
    if (code == nullptr) {
      add_note(program_, owner_, "runs as a kernel of its own: weft has no PTX for it");
      call.opaque = call.opaque || !is_trusted_;
      call.minds_lanes = !is_own_;
      call.in_place = !is_own_ && ranges::any_of(call.memory, is_written_element);
      return;
    }
    const variable_places variables = locate_variables(*code, function);
    std::string obstacle = code->obstacle;
    for (std::size_t index = 0; index < variables.size(); ++index) {
      function.variables.push_back(variables[index].value_or(address_range{}).begin);
      if (device_.lookups.variable && !variables[index])
        obstacle = fmt::format("CUDA does not tell where its variable {} is", code->variables[index]);
    }
    add_evidence(code->seen, variables, function, call);
    call.minds_lanes = call.minds_lanes || code->seen.uses_warp || !code->obstacle.empty();
    // In a kernel of its own, a thread that has no element ends, and no other waits for it.
    if (code->seen.needs_whole_warp && !has_whole_warps_)
      obstacle = "it waits for whole warps, and its extent is not known to be a multiple of 32";
    if (needs_real_elements(code->seen, call)) {
      call.in_place = true;
      obstacle = "it may reach an element that it writes by that element's address";
    }
    if (obstacle.empty())
      function.code = code;
    else
      add_note(program_, owner_, "runs as a kernel of its own: " + obstacle);
  }

  static bool is_written_element(const memory_access& used) { return used.elements && used.writes; }

  /// Whether it would show that a function gets a copy of such an element, which is stored afterwards.
  bool needs_real_elements(const evidence& seen, const function_call& call) const {
    const bool writes_anywhere =
        !is_trusted_ && call.opaque &&
        (seen.writes_unknown || ranges::contains(seen.pointers | ranges::views::values, true));
    return ranges::any_of(call.memory, [&](const memory_access& element) {
      const auto aliases = [&](const memory_access& other) {
        return other.source != access_source::declared &&
               (other.writes || other.source == access_source::pointer) && conflict(element, other);
      };
      return is_written_element(element) &&
             (seen.mistakes_stack || writes_anywhere || ranges::any_of(call.memory, aliases));
    });
  }

  void inspect(function_call& call) {
    if (const snippet* const code = find_snippet(*call.target.function))
      add_evidence(code->seen, locate_variables(*code, call.target), call.target, call);
    else
      make_opaque(call, "weft has no PTX for its function");
  }

  variable_places locate_variables(const snippet& code, const callee& function) const {
    variable_places places;
    for (const std::string& name : code.variables)
      places.push_back(device_.lookups.variable ? device_.lookups.variable(function.function->snippet, name)
                                                : std::nullopt);
    return places;
  }

  void add_evidence(const evidence& seen, const variable_places& variables, const callee& function,
                    function_call& call) {
    call.varies = call.varies || seen.varies;
    if (seen.reaches_unknown)
      make_opaque(call, "it reaches memory through a pointer whose target does not show");
    else if (seen.keeps_address)
      make_opaque(call, "it stores the address of an argument");
    for (const auto& [source, writes] : seen.pointers) {
      if (source.held_by != pointer_source::holder::variable)
        add_pointer(call, bytes_holding(source, function, call), source.offset, writes);
      else if (const std::optional<address_range>& bytes = variables[source.index])
        add_access(call, {.begin = bytes->begin,
                          .end = bytes->end,
                          .writes = writes,
                          .source = access_source::allocation});
      else
        make_opaque(call, "it uses a __device__ variable");
    }
  }

  /// Null if only the device will know them.
  static const value* bytes_holding(const pointer_source& source, const callee& function,
                                    const function_call& call) {
    if (source.held_by == pointer_source::holder::closure)
      return function.closure.get();
    const auto* const known =
        &function == &call.target ? call.arguments[source.index].as<object_expr>() : nullptr;
    return known != nullptr ? known->source.get() : nullptr;
  }

  std::optional<located_allocation> allocation_at(std::uint64_t address) {
    const auto [known, added] = allocations_.try_emplace(address);
    if (added && device_.lookups.allocation_at)
      known->second = device_.lookups.allocation_at(address);
    return known->second;
  }

  void add_pointer(function_call& call, const value* holder, std::size_t offset, bool writes) {
    std::uint64_t pointer = 0;
    if (holder == nullptr || offset + sizeof pointer > holder->type.size) {
      make_opaque(call, "it reaches memory through a pointer that the device or the launch chooses");
      return;
    }
    std::memcpy(&pointer, static_cast<const std::byte*>(holder->bytes.get()) + offset, sizeof pointer);
    if (pointer == 0)
      return;
    const auto add = [&](const located_allocation& found, access_source source) {
      add_access(call, {.begin = found.bytes.begin,
                        .end = found.bytes.end,
                        .writes = writes,
                        .kind = found.kind,
                        .source = source});
    };
    const std::optional<located_allocation> within = allocation_at(pointer);
    const std::optional<located_allocation> before = allocation_at(pointer - 1);
    if (!within && !before)
      make_opaque(call, "it holds a pointer into memory that weft cannot place");
    if (within) {
      add(*within, access_source::allocation);
      add({.bytes = {.begin = pointer, .end = pointer + 1}, .kind = within->kind}, access_source::pointer);
    }
    if (before && before->bytes.end == pointer)
      add(*before, within ? access_source::possible : access_source::allocation);
  }

  /// A launch may bind any slot to that memory.
  void add_access(function_call& call, const memory_access& used) {
    call.varies = call.varies || used.kind == memory_kind::pinned;
    if (is_trusted_)
      return;
    const auto add = [&](const memory_access& one) {
      if (!ranges::contains(call.memory, one))
        call.memory.push_back(one);
    };
    add(used);
    for (const parameter& slot : program_.parameters)
      if (const auto bytes = static_cast<std::uint64_t>(slot.source->capacity) * slot.source->element_size)
        add({.begin = slot.range_begin,
             .end = slot.range_begin + bytes,
             .writes = used.writes,
             .source = access_source::possible});
  }

  ir& program_;
  const target& device_;
  statement_id owner_ = 0;
  /// Whether the call touches only what it declares, whatever its PTX shows.
  bool is_trusted_ = false;
  /// Whether the function is that of `copy`, `fill` or `flip`, resets a private array, or moves the arguments
  /// of a native step.
  bool is_own_ = false;
  bool has_whole_warps_ = false;
  std::map<const function_type*, std::variant<const snippet*, missing_ptx>> snippets_;
  std::map<std::uint64_t, std::optional<located_allocation>> allocations_;
};

} // namespace

void examine_functions(ir& program, const target& device) {
  examiner pass(program, device);
  for_each_node(program.nodes, [&](node& holder) { pass.examine(holder); });
}

} // namespace weft::detail
