#include "lowering/ir/verify.hpp"

#include <weft/dsl/core/errors.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/count_if.hpp>
#include <range/v3/algorithm/find_if.hpp>

namespace weft::detail {
namespace {

bool is_arithmetic(data_type type) { return type.kind > type_kind::boolean && type.size >= 4; }

bool is_well_typed(const operation_expr& computed, data_type type) {
  const std::vector<expr>& operands = computed.operands;
  const auto all_are = [&](std::size_t count, data_type wanted) {
    return operands.size() == count &&
           ranges::all_of(operands, [&](const expr& one) { return one.type() == wanted; });
  };
  switch (computed.code) {
  case operation::remainder:
    return all_are(2, type) && is_integer(type) && is_arithmetic(type);
  case operation::and_bits:
  case operation::or_bits:
  case operation::xor_bits:
    return all_are(2, type) && (type == bool_type || (is_integer(type) && is_arithmetic(type)));
  case operation::shift_left:
  case operation::shift_right:
    return operands.size() == 2 && operands[0].type() == type && operands[1].type() == unsigned_type &&
           is_integer(type);
  case operation::equal:
  case operation::unequal:
  case operation::less:
  case operation::at_most:
    return type == bool_type && !operands.empty() && all_are(2, operands[0].type()) &&
           is_arithmetic(operands[0].type());
  case operation::negate:
  case operation::absolute:
    return all_are(1, type) && is_arithmetic(type);
  case operation::square_root:
    return all_are(1, type) && type.kind == type_kind::floating;
  case operation::convert:
    return operands.size() == 1 && type.kind != type_kind::object &&
           operands[0].type().kind != type_kind::object;
  case operation::choose:
    return operands.size() == 3 && operands[0].type() == bool_type && operands[1].type() == type &&
           operands[2].type() == type;
  case operation::extract:
    return operands.size() == 2 && operands[1].type() == unsigned_type &&
           operands[1].as<number_expr>() != nullptr &&
           operands[1].as<number_expr>()->bits + type.size <= operands[0].type().size;
  case operation::pack:
    return type.size == 8 * operands.size() &&
           ranges::all_of(operands, [](const expr& one) { return one.type().size == 8; });
  default:
    return all_are(2, type) && is_arithmetic(type);
  }
}

data_type argument_type(const parameter_type& parameter) {
  switch (parameter.kind) {
  case parameter_kind::scalar:
    return parameter.type;
  case parameter_kind::array:
  case parameter_kind::failure:
    return data_type_of<raw_array>();
  case parameter_kind::sums:
    return data_type_of<sums_place>();
  case parameter_kind::tile:
    return data_type_of<tile_place>();
  case parameter_kind::position:
  case parameter_kind::row:
  case parameter_kind::column:
    return index_type;
  default:
    return word_type;
  }
}

class verifier {
public:
  verifier(const ir& program, std::string_view pass)
      : program_(program), pass_(pass), is_set_(program.registers.size()) {}

  void run() {
    for_each_node(program_.nodes, [&](const node& one) {
      current_ = &one;
      visit_operands(one, {.writes = [&](register_id id) {
                       require(exists(id), "it sets a register that does not exist");
                       is_set_[id] = true;
                     }});
    });
    check_body(program_.nodes, nullptr);
  }

private:
  void require(bool holds, std::string_view otherwise) const {
    if (!holds)
      throw internal_error(fmt::format("after the pass {}, a node of statement {} is wrong: {}", pass_,
                                       current_->statement, otherwise));
  }

  bool exists(register_id id) const { return id >= 0 && std::cmp_less(id, program_.registers.size()); }
  data_type type_of(register_id id) const { return program_.registers[id].type; }

  void check_read(register_id id) const {
    require(exists(id), "it reads a register that does not exist");
    require(is_set_[id] || program_.registers[id].is_variable() || id == launch_register,
            "it reads a temporary that nothing sets");
  }

  void check_expr(const expr& source) const {
    if (const auto* const named = source.as<register_expr>()) {
      check_read(named->id);
      require(type_of(named->id) == source.type(), "it reads a register as another type");
    } else if (const auto* const computed = source.as<operation_expr>()) {
      require(is_well_typed(*computed, source.type()), "an operation has operands of the wrong types");
      for (const expr& part : computed->operands)
        check_expr(part);
    }
  }

  void check_call(const function_call& call) const {
    const function_type& function = *call.target.function;
    require(call.arguments.size() == function.parameter_count, "a call has too few or too many arguments");
    for (std::size_t index = 0; index < call.arguments.size(); ++index)
      require(call.arguments[index].type() == argument_type(function.parameters[index]),
              "an argument has the wrong type");
  }

  bool has_right_types(const node& one) const {
    const auto is_index = [](const expr& detail) { return detail.type() == index_type; };
    return std::visit(
        overloaded{
            [&](const assign_node& set) { return type_of(set.target) == set.value.type(); },
            [&](const predicate_node& set) {
              return type_of(set.target) == bool_type && set.value.type() == bool_type && !one.predicate;
            },
            [](const load_node& load) { return load.address.type() == word_type && !load.memory.writes; },
            [](const store_node& store) { return store.address.type() == word_type && store.memory.writes; },
            [&](const check_node& check) {
              return check.fails.type() == bool_type && check.details.size() <= 3 &&
                     ranges::all_of(check.details, is_index) && check.problems.size() <= max_batch_nesting &&
                     ranges::all_of(check.problems, is_index);
            },
            [&](const evaluate_node& call) {
              return type_of(call.target) == call.call.target.function->result;
            },
            [&](const parallel_loop& loop) {
              return is_index(loop.extent) && !loop.steps.empty() &&
                     ranges::all_of(loop.steps, [&](const element_step& step) {
                       return !step.reduces ||
                              type_of(step.reduces->target) == step.call.target.function->result;
                     });
            },
            [](const branch_node& branch) {
              return branch.is_switch() ? branch.selector.type() == unsigned_type : branch.arms.size() <= 2;
            },
            [&](const loop_node& loop) { return type_of(loop.goes_on) == bool_type; },
            [&](const batch_node& batch) {
              return is_index(batch.count) && type_of(batch.problem) == index_type;
            },
            [&](const set_condition_node& /*set*/) { return one.place.handle.has_value(); },
            [](const auto& /*other*/) { return true; }},
        one.form);
  }

  void check_region(const region_node& region) const {
    const body& content = region.content;
    const bool is_lone_call = region.form == region_form::precompiled && !holds<parallel_loop>(content);
    require(region.team.blocks >= 1 && (is_lone_call || region.team.block_threads() % warp_width == 0),
            "its team has no whole warps");
    require(widest_tile(content) == 1 ||
                (region.team.threads % widest_tile(content) == 0 && region.team.kind != team_kind::spread),
            "its blocks are not whole tiles");
    require((region.team.band == 0) == region.grids.all.empty() &&
                region.team.band * region.team.blocks >= region.grids.size,
            "its bands do not cover its grids");
    require((region.form == region_form::batch) == (region.team.copies != 0) &&
                region.team.copies % region.team.teams_in_block() == 0,
            "it has the wrong number of teams");
    if (region.form == region_form::batch) {
      require(content.size() == 1 && content.front().is<batch_node>() &&
                  region.team.kind != team_kind::grid &&
                  !holds<batch_node>(bodies_of(content.front()).front()),
              "a batch does not have its kernel to itself");
      return;
    }
    require(!holds<batch_node>(content), "a batch is in a kernel of another form");
    require((region.team.kind == team_kind::one_block) == (region.team.blocks == 1),
            "its team is of the wrong kind");
    require(region.form != region_form::precompiled || !holds<assign_node, load_node, check_node>(content),
            "a precompiled kernel has scalar work");
    require(region.on_chip.empty() || region.form == region_form::resident,
            "only a resident kernel keeps arrays on chip");
    if (region.form == region_form::resident) {
      require(region.team.kind != team_kind::spread,
              "the blocks of a resident kernel cannot wait for each other");
      return;
    }
    require(!holds<fork_node, branch_node, loop_node>(content) &&
                ranges::count_if(content, [](const node& one) { return one.is<parallel_loop>(); }) <= 1,
            "a kernel that is not resident has more than one parallel loop");
    if (region.team.kind != team_kind::spread)
      return;
    const auto loop = ranges::find_if(content, &node::is<parallel_loop>);
    require(!holds<sync_node, store_node, once_node>(std::span(content.begin(), loop)),
            "blocks that cannot wait for each other have to");
  }

  void check_body(const body& nodes, const region_node* around) {
    for (const node& one : nodes) {
      current_ = &one;
      require(one.statement < program_.statements.size(), "its statement does not exist");
      visit_operands(
          one,
          {.uses = [&](const expr& used) { check_expr(used); },
           .reads = [&](register_id id) { check_read(id); },
           .accesses =
               [&](const memory_access& used) { require(used.begin <= used.end, "a range is reversed"); },
           .calls = [&](const function_call& call, statement_id /*owner*/) { check_call(call); }});
      require(has_right_types(one), "its operands have the wrong types");
      require(!one.predicate || type_of(*one.predicate) == bool_type, "its predicate is no bool");
      require(ranges::all_of(one.place.after,
                             [&](int earlier) { return earlier >= 0 && earlier < &one - nodes.data(); }),
              "it waits for a node that does not come before it");
      require(!one.place.handle || *one.place.handle < program_.handle_count, "its handle does not exist");
      if (around != nullptr)
        require(!one.is_native() && !one.is<region_node>(), "a kernel holds a graph node");
      else
        require(
            !one.is<sync_node, last_block_node, cancellation_check_node, leave_node, periodic_check_node>(),
            "it stands outside any kernel");
      const auto* const region = one.as<region_node>();
      if (region != nullptr)
        check_region(*region);
      for (const body& inner : bodies_of(one))
        check_body(inner, region != nullptr ? region : around);
    }
  }

  const ir& program_;
  std::string_view pass_;
  std::vector<bool> is_set_;
  const node* current_ = nullptr;
};

} // namespace

void verify(const ir& program, std::string_view pass) { verifier(program, pass).run(); }

} // namespace weft::detail
