#include "lowering/snippets/evidence.hpp"

#include <weft/dsl/function/snippet.hpp>

#include <fmt/format.h>
#include <range/v3/algorithm/any_of.hpp>
#include <range/v3/algorithm/contains.hpp>
#include <range/v3/algorithm/find.hpp>

#include <array>
#include <set>

// PTX does not tell a pointer from an integer. So each register gets the set of things that it may point
// into, whatever the order of the statements, until no set grows. An address must have only known ones.
namespace weft::detail {
namespace {

using namespace std::string_view_literals;

struct origin {
  /// A declared argument, a constant table and the heap are all `harmless`. A `held` word may be a pointer or
  /// a number.
  enum class kind : std::uint8_t { zero, number, unknown, held, harmless, stack };
  kind is = kind::number;
  pointer_source source{};

  bool is_pointer() const {
    return is > kind::held || (is == kind::held && source.held_by == pointer_source::holder::variable);
  }

  friend auto operator<=>(const origin&, const origin&) = default;
};

using origins = std::set<origin>;

origins only(origin::kind is) { return {origin{.is = is}}; }
origins held(pointer_source source) { return {origin{.is = origin::kind::held, .source = source}}; }

/// Of a sum, one term is the pointer and the other an offset.
origins sum_of(const origins& left, const origins& right) {
  const auto as_term = [](origin given) { return given.is == origin::kind::zero ? origin{} : given; };
  origins both;
  for (const origin& first : left) {
    for (const origin& second : right) {
      const origin one = as_term(first);
      const origin other = as_term(second);
      if (one.is_pointer() != other.is_pointer())
        both.insert(one.is_pointer() ? one : other);
      else if (one.is == origin::kind::number || other.is == origin::kind::number)
        both.insert(one.is == origin::kind::number ? other : one);
      else
        both.insert({one, other});
    }
  }
  return both;
}

/// A pointer less a pointer is a number.
origins difference_of(origins left, const origins& right) {
  if (ranges::any_of(right, &origin::is_pointer))
    return only(origin::kind::number);
  return left;
}

template <std::size_t Count>
bool is_among(std::string_view word, const std::array<std::string_view, Count>& words) {
  return ranges::contains(words, word);
}

class tracer {
public:
  tracer(const snippet_source& source, std::span<const parameter_type> parameters)
      : source_(source), parameters_(parameters) {}

  evidence run() {
    do {
      has_grown_ = false;
      visit_all(&tracer::propagate);
    } while (has_grown_);
    found_.reaches_unknown = found_.writes_unknown = source_.has_hidden_calls;
    visit_all(&tracer::judge);
    return found_;
  }

private:
  void visit_all(void (tracer::*visit)(const ptx_statement&)) {
    for (const routine& one : source_.routines) {
      current_ = &one;
      labels_.clear();
      follows_failed_assert_ = false;
      active_masks_.clear();
      for (const ptx_statement& statement : one.statements) {
        if (statement.opcode.ends_with(':')) {
          labels_.emplace(statement.opcode, found_.instructions);
          follows_failed_assert_ = false;
        } else if (statement.is_instruction()) {
          (this->*visit)(statement);
        }
      }
    }
  }

  static std::string slot(std::string_view owner, std::string_view name, long long offset) {
    return fmt::format("{} {} {}", owner, name, offset / 8);
  }
  origins& register_set(std::string_view name) { return sets_[slot(current_->name, name, 0)]; }

  void merge(origins& into, const origins& added) {
    for (const origin& one : added)
      has_grown_ = into.insert(one).second || has_grown_;
  }

  origins of_port(const port_name& port) const {
    if (port.argument >= parameters_.size())
      return only(port.argument == closure_port ? origin::kind::harmless : origin::kind::unknown);
    const parameter_type& parameter = parameters_[port.argument];
    const bool is_value = parameter.type.size != 0 && !parameter.by_address;
    if (is_value && parameter.type.kind == type_kind::object)
      return parameter.kind == parameter_kind::scalar ? held({.held_by = pointer_source::holder::scalar,
                                                              .index = port.argument,
                                                              .offset = 8 * port.piece})
                                                      : only(origin::kind::unknown);
    // Such an integer may be an address.
    if (is_value && parameter.type.size == sizeof(void*) && parameter.type.kind != type_kind::floating)
      return only(origin::kind::unknown);
    const bool is_coordinate =
        parameter.kind >= parameter_kind::position && parameter.kind <= parameter_kind::column;
    return only(is_value || is_coordinate || port.piece % 2 != 0 ? origin::kind::number
                                                                 : origin::kind::harmless);
  }

  origins of(std::string_view word) {
    if (word.empty() || word.front() == '-' || (word.front() >= '0' && word.front() <= '9'))
      return only(origin::kind::number);
    if (const auto port = read_port(word))
      return of_port(*port);
    if (word.starts_with("__local_depot"))
      return only(origin::kind::stack);
    if (source_.tables.contains(word) || word == source_.routines.front().parameters.front())
      return only(origin::kind::harmless);
    if (const auto variable = ranges::find(source_.variables, word); variable != source_.variables.end())
      return held({.held_by = pointer_source::holder::variable,
                   .index = static_cast<std::size_t>(variable - source_.variables.begin())});
    if (ranges::contains(current_->parameters, word)) {
      // A parameter whose address is taken is on the stack, and which of its words is read does not show.
      merge(stack_, only(origin::kind::unknown));
      return only(origin::kind::stack);
    }
    return word.starts_with('%') && !word.starts_with("%r") && !word.starts_with("%S")
               ? only(origin::kind::number)
               : register_set(word);
  }

  /// A zero may be a null pointer, which points nowhere.
  origins of_copied(std::string_view word) { return word == "0" ? only(origin::kind::zero) : of(word); }

  origins result_of(const ptx_statement& statement) {
    const std::string_view mnemonic = statement.mnemonic();
    const std::vector<std::string>& operands = statement.operands;
    if (size_of_type(statement.type()) != 8 && !statement.has("wide"))
      return only(origin::kind::number);
    if ((mnemonic == "mov" || mnemonic == "cvta") && operands.size() == 2 && !operands[1].starts_with('{'))
      return of_copied(operands[1]);
    if (is_among(mnemonic, std::array{"add"sv, "and"sv, "or"sv}) && operands.size() == 3)
      return sum_of(of(operands[1]), of(operands[2]));
    if (mnemonic == "sub" && operands.size() == 3)
      return difference_of(of(operands[1]), of(operands[2]));
    if (mnemonic == "mad" && operands.size() == 4)
      return of(operands[3]);
    if (is_among(mnemonic, std::array{"selp"sv, "min"sv, "max"sv}) && operands.size() >= 3) {
      origins either = of_copied(operands[1]);
      either.merge(of_copied(operands[2]));
      return either;
    }
    constexpr std::array arithmetic{"mul"sv, "shl"sv, "shr"sv, "cvt"sv, "div"sv,
                                    "rem"sv, "neg"sv, "not"sv, "abs"sv};
    return only(is_among(mnemonic, arithmetic) ? origin::kind::number : origin::kind::unknown);
  }

  origins loaded(const ptx_statement& load, const ptx_address& address, long long extra) {
    if (size_of_type(load.type()) != 8)
      return only(origin::kind::number);
    if (const auto offset = current_ == source_.routines.data() ? source_.closure_offset(load) : std::nullopt)
      return held({.offset = *offset + static_cast<std::size_t>(extra)});
    if (load.has("param") && !address.base.starts_with('%')) {
      const bool is_own = ranges::contains(current_->parameters, address.base);
      return sets_[is_own ? slot(current_->name, address.base, address.offset + extra)
                          : slot(latest_callee_, "result", address.offset + extra)];
    }
    origins found;
    for (const origin& place : of(address.base))
      found.merge(place.is == origin::kind::stack ? origins(stack_) : only(origin::kind::unknown));
    return found;
  }

  void stored(const ptx_statement& store, const ptx_address& address, long long extra,
              std::string_view word) {
    const origins value = size_of_type(store.type()) == 8 ? of_copied(word) : only(origin::kind::number);
    if (!store.has("param")) {
      if (of(address.base).contains({.is = origin::kind::stack}))
        merge(stack_, value);
    } else if (address.base == current_->result) {
      merge(sets_[slot(current_->name, "result", address.offset + extra)], value);
    } else {
      arguments_.push_back({.name = address.base, .offset = address.offset + extra, .value = value});
    }
  }

  void call(const ptx_statement& statement) {
    latest_callee_ = callee_of(statement);
    const auto callee = ranges::find(source_.routines, latest_callee_, &routine::name);
    const std::vector<std::string_view> given = words_in(statement.operands.back());
    for (const argument& one : std::exchange(arguments_, {})) {
      const auto index = static_cast<std::size_t>(ranges::find(given, one.name) - given.begin());
      if (callee != source_.routines.end() && index < callee->parameters.size())
        merge(sets_[slot(callee->name, callee->parameters[index], one.offset)], one.value);
    }
    if (callee == source_.routines.end())
      merge(sets_[slot(latest_callee_, "result", 0)],
            only(latest_callee_ == "malloc" ? origin::kind::harmless : origin::kind::unknown));
  }

  void propagate(const ptx_statement& statement) {
    const std::vector<std::string>& operands = statement.operands;
    const std::string_view mnemonic = statement.mnemonic();
    if (mnemonic == "call" && !operands.empty()) {
      call(statement);
      return;
    }
    if (operands.size() < 2)
      return;
    const bool stores = operands[0].starts_with('[');
    const auto address = read_address(operands[stores ? 0 : 1]);
    const std::vector<std::string_view> words = words_in(operands[stores ? 1 : 0]);
    const auto size = static_cast<long long>(size_of_type(statement.type()));
    long long extra = 0;
    for (const std::string_view word : words) {
      if (stores && address)
        stored(statement, *address, extra, word);
      else if (mnemonic == "ld" && address)
        merge(register_set(word), loaded(statement, *address, extra));
      else if (!stores)
        merge(register_set(word), words.size() == 1 ? result_of(statement) : only(origin::kind::number));
      extra += size;
    }
  }

  /// `operand` outlasts the call.
  void judge_escape(const ptx_statement& statement, std::string_view operand) {
    if (size_of_type(statement.type()) != sizeof(void*))
      return;
    for (const std::string_view word : words_in(operand)) {
      const origins kept = of(word);
      found_.keeps_address = found_.keeps_address || kept.contains({.is = origin::kind::harmless});
      found_.mistakes_stack = found_.mistakes_stack || kept.contains({.is = origin::kind::stack});
    }
  }

  void judge_addresses(const ptx_statement& statement) {
    const std::vector<std::string>& operands = statement.operands;
    const auto may_be = [&](std::size_t operand, origin::kind is) {
      return ranges::contains(of(operands[operand]), is, &origin::is);
    };
    const auto subtracts = [&](std::size_t own, std::size_t other) {
      return may_be(own, origin::kind::stack) &&
             (may_be(other, origin::kind::held) || may_be(other, origin::kind::harmless));
    };
    // nvcc turns an atomic on the stack into a trap.
    if (statement.mnemonic() == "trap" ||
        (statement.mnemonic() == "sub" && operands.size() == 3 && (subtracts(1, 2) || subtracts(2, 1))))
      found_.mistakes_stack = true;
    if (operands.size() == 2 && read_port(operands[0]))
      judge_escape(statement, operands[1]);
  }

  void judge_warp(const ptx_statement& statement) {
    constexpr std::array masked{"shfl"sv, "vote"sv, "match"sv, "redux"sv, "bar"sv, "mma"sv, "wmma"sv};
    const std::string_view mnemonic = statement.mnemonic();
    if (statement.operands.empty() || (mnemonic != "activemask" && !is_among(mnemonic, masked)))
      return;
    found_.uses_warp = true;
    if (mnemonic != "activemask" && !active_masks_.contains(statement.operands.back()))
      found_.needs_whole_warp = true;
    if (mnemonic == "activemask" || mnemonic == "match" || statement.has("ballot"))
      active_masks_.insert(statement.operands.front());
  }

  void judge_access(const ptx_statement& statement, std::string_view operand) {
    const std::string_view mnemonic = statement.mnemonic();
    if (statement.has("local") || statement.has("param") || statement.has("const") ||
        statement.has("shared") || mnemonic.starts_with("prefetch"))
      return;
    const bool writes = mnemonic != "ld" && mnemonic != "ldu";
    const auto address = read_address(operand);
    const bool is_plain = address && (!writes || is_among(mnemonic, std::array{"st"sv, "atom"sv, "red"sv}));
    origins places = is_plain ? of(address->base) : origins{};
    places.erase({.is = origin::kind::zero});
    const bool is_unknown = places.empty() || places.begin()->is < origin::kind::held;
    found_.reaches_unknown = found_.reaches_unknown || is_unknown;
    found_.writes_unknown = found_.writes_unknown || (is_unknown && writes);
    if (writes && places != only(origin::kind::stack))
      judge_escape(statement, statement.operands.back());
    for (const origin& place : places) {
      if (place.is == origin::kind::held)
        found_.pointers[place.source] = found_.pointers[place.source] || writes;
      found_.varies = found_.varies || (writes && place.is != origin::kind::stack);
    }
    found_.varies =
        found_.varies || statement.has("volatile") || statement.has("relaxed") || statement.has("acquire");
  }

  void judge_space(const ptx_statement& statement) {
    const std::string_view mnemonic = statement.mnemonic();
    const bool is_atomic = mnemonic == "atom" || mnemonic == "red";
    const bool has_generic_form = is_atomic
                                      ? statement.opcode.find(".v") == std::string::npos
                                      : is_among(mnemonic, std::array{"ld"sv, "ldu"sv, "st"sv, "cvta"sv});
    const bool has_hint = statement.opcode.find("::") != std::string::npos;
    found_.needs_global = found_.needs_global || has_hint || (statement.has("global") && !has_generic_form);
  }

  void judge_loop(const ptx_statement& statement) {
    const std::string_view mnemonic = statement.mnemonic();
    if (mnemonic == "ld" && statement.has("global"))
      latest_load_ = found_.instructions;
    if (mnemonic == "st" && statement.has("local"))
      latest_stack_store_ = found_.instructions;
    if (mnemonic == "call" && statement.guard.empty() && callee_of(statement) == "__assertfail")
      follows_failed_assert_ = true;
    const auto start = mnemonic == "bra" && !statement.operands.empty()
                           ? labels_.find(statement.operands[0] + ":")
                           : labels_.end();
    // nvcc puts a failed assert after the return, with a branch back that is never reached.
    if (start == labels_.end() || follows_failed_assert_)
      return;
    found_.is_irregular = true;
    // The loop in a sine or a cosine goes through a table, and keeps its results on the stack.
    found_.loads_in_loop =
        found_.loads_in_loop || (latest_load_ > start->second && latest_stack_store_ <= start->second);
  }

  void judge(const ptx_statement& statement) {
    const std::string_view mnemonic = statement.mnemonic();
    ++found_.instructions;
    judge_warp(statement);
    judge_space(statement);
    judge_addresses(statement);
    for (const std::string& operand : statement.operands) {
      if (operand.starts_with('['))
        judge_access(statement, operand);
      found_.uses_warp = found_.uses_warp || operand.starts_with("%lane");
      found_.varies = found_.varies || operand.starts_with("%clock") || operand.starts_with("%globaltimer") ||
                      operand == "%smid" || operand == "%warpid";
    }
    const std::string_view callee = mnemonic == "call" ? callee_of(statement) : ""sv;
    const bool has_effect = source_.externals.contains(callee) && callee != "__assertfail";
    found_.varies = found_.varies || found_.uses_warp || has_effect;
    found_.is_irregular =
        found_.is_irregular || mnemonic == "atom" || (mnemonic == "call" && callee != "__assertfail");
    judge_loop(statement);
  }

  /// A word that is stored for the next call.
  struct argument {
    std::string_view name;
    long long offset;
    origins value;
  };

  const snippet_source& source_;
  std::span<const parameter_type> parameters_;
  const routine* current_ = nullptr;
  /// Those of the current routine that have been passed. These three say how many instructions had been
  /// judged by then.
  std::map<std::string, int> labels_;
  int latest_load_ = 0;
  int latest_stack_store_ = 0;
  /// Whether a call that reports a failed assert has been passed since the last label.
  bool follows_failed_assert_ = false;
  /// The routine's registers that hold a set of active lanes.
  std::set<std::string> active_masks_;
  std::map<std::string, origins> sets_;
  /// All that is ever stored on the stack.
  origins stack_;
  std::vector<argument> arguments_;
  std::string_view latest_callee_;
  bool has_grown_ = false;
  evidence found_;
};

} // namespace

evidence examine_source(const snippet_source& source, std::span<const parameter_type> parameters) {
  return tracer(source, parameters).run();
}

} // namespace weft::detail
