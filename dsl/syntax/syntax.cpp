#include <weft/dsl/syntax/syntax.hpp>

#include <algorithm>
#include <utility>

namespace weft::detail {
namespace {

/// Frees a tree without recursing, since `all = all >> next` makes one as deep as it is long.
void destroy(syntax* node) {
  thread_local std::vector<syntax_ptr>* orphans = nullptr;
  const std::unique_ptr<syntax> owned(node);
  if (orphans != nullptr) {
    std::ranges::move(owned->children, std::back_inserter(*orphans));
    return;
  }
  std::vector<syntax_ptr> waiting = std::move(owned->children);
  orphans = &waiting;
  while (!waiting.empty()) {
    const syntax_ptr last = std::move(waiting.back());
    waiting.pop_back();
  }
  orphans = nullptr;
}

template <class Change>
syntax_ptr changed(const syntax_ptr& node, const Change& change) {
  syntax copy = *node;
  change(copy);
  return share(std::move(copy));
}

/// A location cannot follow a parameter pack, so a step takes that of an argument such as in(b).
std::source_location location_among(const std::vector<argument_syntax>& arguments) {
  const auto located =
      std::ranges::find_if(arguments, [](const auto& given) { return given.location.line() != 0; });
  return located != arguments.end() ? located->location : std::source_location{};
}

} // namespace

syntax_ptr share(syntax node) { return {new syntax(std::move(node)), destroy}; }

argument_syntax::argument_syntax() = default;
argument_syntax::argument_syntax(const argument_syntax& other) = default;
argument_syntax::argument_syntax(argument_syntax&& other) noexcept = default;
argument_syntax& argument_syntax::operator=(const argument_syntax& other) = default;
argument_syntax& argument_syntax::operator=(argument_syntax&& other) noexcept = default;
argument_syntax::~argument_syntax() = default;

syntax_holder::syntax_holder(syntax_ptr&& root) noexcept : root_(std::move(root)) {}
syntax_holder::syntax_holder(const syntax_holder& other) noexcept = default;
syntax_holder& syntax_holder::operator=(const syntax_holder& other) noexcept = default;
syntax_holder::~syntax_holder() = default;

syntax_ptr make_group(syntax_kind kind, std::vector<syntax_ptr> children) {
  return make_construct(kind, nullptr, std::move(children), {});
}

syntax_ptr group_of(syntax_kind kind, std::initializer_list<const syntax_holder*> parts,
                    std::source_location location) {
  std::vector<syntax_ptr> children;
  children.reserve(parts.size());
  for (const syntax_holder* part : parts)
    children.push_back(syntax_of(*part));
  return make_construct(kind, nullptr, std::move(children), location);
}

bool in_one_function(std::source_location first, std::source_location second) {
  return first.line() != 0 && std::string_view(first.function_name()) == second.function_name() &&
         std::string_view(first.file_name()) == second.file_name();
}

syntax_ptr used_at(const syntax_ptr& node, std::source_location location) {
  return in_one_function(node->location, location)
             ? node
             : make_construct(syntax_kind::sequence, nullptr, {node}, location);
}

argument_list::argument_list(const value_ptr& function,
                             std::initializer_list<const argument_syntax*> others) {
  all.reserve(others.size() + 1);
  all.push_back(make_argument(function));
  for (const argument_syntax* other : others)
    all.push_back(*other);
}
argument_list::argument_list(argument_list&& other) noexcept = default;
argument_list::~argument_list() = default;

void argument_list::add(argument_syntax last) { all.push_back(std::move(last)); }

syntax_ptr make_construct(syntax_kind kind, value_ptr selector, std::vector<syntax_ptr> children,
                          std::source_location location) {
  syntax node;
  node.kind = kind;
  node.location = location;
  node.children = std::move(children);
  node.selector = std::move(selector);
  return share(std::move(node));
}

syntax_ptr make_step(syntax_kind kind, const function_type& function, argument_list arguments,
                     const value_ptr& target) {
  syntax node;
  node.kind = kind;
  node.location = location_among(arguments.all);
  node.function = &function;
  node.arguments = std::move(arguments.all);
  node.target = target;
  return share(std::move(node));
}

syntax_ptr make_batch(value_ptr count, value_ptr number, syntax_ptr work, std::source_location location) {
  return changed(make_construct(syntax_kind::batched, std::move(count), {std::move(work)}, location),
                 [&](syntax& copy) { copy.target = std::move(number); });
}

syntax_ptr make_native_step(std::shared_ptr<const native_step> runner, std::vector<argument_syntax> arguments,
                            std::source_location location) {
  syntax node;
  node.kind = syntax_kind::native;
  node.location = location.line() != 0 ? location : location_among(arguments);
  node.native = std::move(runner);
  node.arguments = std::move(arguments);
  return share(std::move(node));
}

syntax_ptr make_assignment(value_ptr target, argument_syntax source, std::source_location location) {
  syntax node;
  node.kind = syntax_kind::assign;
  node.location = location;
  node.arguments.push_back(std::move(source));
  node.target = std::move(target);
  return share(std::move(node));
}

argument_syntax make_argument(value_ptr source, access use, std::source_location location) {
  if (use != access::none && source->kind == value_kind::variable)
    source->memory->expose();
  argument_syntax made;
  made.content = {.source = std::move(source), .use = use};
  made.location = location;
  return made;
}

void set_narrowings(std::span<argument_syntax> arguments, std::span<const narrowing> found) {
  auto next = found.begin();
  for (argument_syntax& given : arguments)
    if (given.kind != argument_syntax::role::extent && next != found.end())
      given.narrows = *next++;
}

syntax_ptr with_name(const syntax_ptr& node, std::string_view name) {
  return changed(node, [&](syntax& copy) { copy.name = name; });
}

syntax_ptr with_message(const syntax_ptr& node, std::string_view message) {
  return changed(node, [&](syntax& copy) { copy.message = message; });
}

syntax_ptr with_child(const syntax_ptr& node, syntax_ptr child) {
  return changed(node, [&](syntax& copy) { copy.children.push_back(std::move(child)); });
}

syntax_ptr with_opacity(const syntax_ptr& node, bool opaque) {
  return changed(node, [&](syntax& copy) {
    copy.opaque = opaque;
    copy.declared = !opaque;
  });
}

syntax_ptr with_priority(const syntax_ptr& node, priority level) {
  return changed(node, [&](syntax& copy) { copy.level = level; });
}

syntax_ptr without_guard(const syntax_ptr& node) {
  return changed(node, [](syntax& copy) { copy.unguarded = true; });
}

syntax_ptr with_speculation(const syntax_ptr& node) {
  return changed(node, [](syntax& copy) { copy.speculative = true; });
}

syntax_ptr with_residency(const syntax_ptr& node) {
  return changed(node, [](syntax& copy) { copy.loop.must_reside = true; });
}

syntax_ptr with_generated_form(const syntax_ptr& node, syntax_ptr generated) {
  return changed(node, [&](syntax& copy) { copy.generated = std::move(generated); });
}

syntax_ptr with_counter(const syntax_ptr& node, counter_syntax added) {
  return changed(node, [&](syntax& copy) { copy.loop.counters.push_back(std::move(added)); });
}

syntax_ptr with_loop_setting(const syntax_ptr& node, std::vector<value_ptr> loop_syntax::* setting,
                             value_ptr added) {
  return changed(node, [&](syntax& copy) { (copy.loop.*setting).push_back(std::move(added)); });
}

} // namespace weft::detail
