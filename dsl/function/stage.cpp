#include <weft/dsl/function/stage.hpp>

#include <utility>

namespace weft::detail {

syntax_ptr make_staged_step(syntax_kind kind, argument_list arguments, const value_ptr& target,
                            stage_syntax first, staging_syntax staging) {
  arguments.all.front().content.source = std::move(first.closure);
  syntax step = *make_step(kind, *first.function, std::move(arguments), target);
  step.staging = std::make_shared<const staging_syntax>(std::move(staging));
  return share(std::move(step));
}

syntax_ptr with_stages(const syntax_ptr& native, stage_syntax first, staging_syntax staging) {
  argument_list arguments(first.closure, {});
  for (const argument_syntax& given : native->arguments)
    if (given.inspected == nullptr)
      arguments.add(given);
  staging.can_fail = arguments.all.back().kind == argument_syntax::role::failure;
  if (staging.by == grouping::chunks && !staging.can_fail) {
    argument_syntax unused;
    unused.kind = argument_syntax::role::failure;
    arguments.add(std::move(unused));
  }
  return with_generated_form(native, make_staged_step(syntax_kind::each, std::move(arguments), nullptr,
                                                      std::move(first), std::move(staging)));
}

} // namespace weft::detail
