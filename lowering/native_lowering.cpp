#include "lowering/native_lowering.hpp"

#include "lowering/host_lowering.hpp"
#include "lowering/integer_checks.hpp"
#include "lowering/step_arrays.hpp"

#include <weft/dsl/errors.hpp>
#include <weft/lowering/detail/native_step.hpp>

namespace weft::detail {
namespace {

class native_lowering {
public:
  native_lowering(ir& program, value_lowering& values, const syntax& step, const insertion& at)
      : program_(program), values_(values), step_(step), at_(at) {}

  void run() {
    if (!values_.on_gpu() && !traits_.on_cpu)
      fail("it runs only on a GPU; for cpu(), write the step with each(...) or tiles(...)");
    for (const argument_syntax& given : step_.arguments)
      lower_argument(given);
    if (!traits_.allows_overlap)
      arrays_.check_overlaps();
    call_.statement = at_.statement;
    call_.memory = arrays_.memory();
    call_.barrier = step_.opaque;
    call_.unguarded = step_.unguarded;
    if (traits_.form == native_form::host) {
      lower_host_step(program_, std::move(call_), arrays_.all(), at_);
      return;
    }
    work_.step = step_.native.get();
    work_.scratch_size = prepare();
    call_.native = std::move(work_);
    at_.out.push_back(action_node(node_kind::native, std::move(call_)));
    if (failed_ != no_cell)
      at_.add(failure_test(at_.statement, failed_, fault::reported));
  }

private:
  [[noreturn]] void fail(const std::string& cause) const { refuse(program_, at_.statement, cause); }

  void lower_argument(const argument_syntax& given) {
    const std::size_t ordinal = call_.arguments.size() + 1;
    if (given.kind == argument_syntax::role::failure) {
      add_failure(given.message);
    } else if (given.kind != argument_syntax::role::operand) {
      fail("it has no elements, so it takes neither over(...) nor a position; pass sizes as scalars");
    } else if (given.content.use == access::none) {
      call_.arguments.push_back(values_.lower(given.content.source, at_));
      check_scalar(program_, values_, call_.arguments.back(), given.narrows, at_);
      work_.capacities.push_back(0);
    } else {
      const array_use& used = arrays_.add(given.content, ordinal);
      call_.arguments.push_back(used.place);
      work_.capacities.push_back(used.source->capacity);
    }
    if (step_.unguarded && given.content.source && given.content.source->kind == value_kind::computed)
      fail("it is unguarded, but argument " + std::to_string(ordinal) +
           " has to be worked out, which a failure skips; pass a var, or an array that the device does not "
           "slice");
    const bool is_array = given.content.use != access::none;
    const bool accepted = traits_.takes_device_values || (traits_.form == native_form::host && !is_array);
    if (!call_.arguments.back().constant && !accepted)
      fail("argument " + std::to_string(ordinal) +
           " is known only at launch, and this step fixes it at compile; " +
           (is_array ? "give it a buffer or view rather than a slot or a slice at device offsets, and "
                       "copy(...) between them"
                     : "assign(...) it to a var, and pass that by address with reads(...)"));
  }

  void add_failure(const std::string& message) {
    if (failed_ != no_cell)
      fail(two_failures);
    failed_ = add_temporary(program_, sizeof(unsigned));
    program_.statements[at_.statement].message = message;
    at_.add(copy_action(program_, at_.statement, failed_, literal(0U)));
    call_.arguments.push_back(changing(failed_));
    work_.capacities.push_back(0);
  }

  std::size_t prepare() const {
    native_call early;
    for (std::size_t index = 0; index < call_.arguments.size(); ++index) {
      const value_ptr& known = call_.arguments[index].constant;
      early.operands.push_back(
          {.known = known ? known->bytes.get() : nullptr, .capacity = work_.capacities[index]});
    }
    try {
      return step_.native->prepare(early, values_.on_gpu());
    } catch (const usage_error& wrong) {
      fail(wrong.what());
    }
  }

  ir& program_;
  value_lowering& values_;
  const syntax& step_;
  const insertion& at_;
  const native_traits& traits_ = step_.native->traits;
  step_arrays arrays_{program_, values_, at_};
  action call_;
  step_node work_;
  cell_id failed_ = no_cell;
};

} // namespace

void lower_native_step(ir& program, value_lowering& values, const syntax& step, const insertion& at) {
  native_lowering(program, values, step, at).run();
}

} // namespace weft::detail
