#include "lowering/differential/trial.hpp"

#include "lowering/differential/generator.hpp"
#include "lowering/differential/interpreter.hpp"
#include "lowering/differential/translate.hpp"

#include <algorithm>

namespace weft::differential {
namespace {

std::string compare_passes(const run_report& report, const expectation& expected) {
  for (const run_report::loop_passes& loop : report.loops) {
    const std::string& name = loop.name;
    const index_t passes = report.passes(name);
    const auto found = expected.passes.find(name);
    if (const index_t wanted = found == expected.passes.end() ? 0 : found->second; passes != wanted)
      return name + " reports " + std::to_string(passes) + " passes instead of " + std::to_string(wanted);
  }
  return {};
}

bool is_expected(const device_error& thrown, const expectation& expected) {
  const bool at_limit = dynamic_cast<const iteration_limit*>(&thrown) != nullptr;
  return std::ranges::any_of(expected.failures, [&](const expected_failure& one) {
    return one.iteration_limit == at_limit &&
           (one.name.empty() || std::string(thrown.what()).find('"' + one.name + '"') != std::string::npos);
  });
}

std::string compare_ending(const std::function<run_report()>& launch, const expectation& expected) {
  const std::string wanted =
      expected.failures.empty() ? "completing" : "failing in \"" + expected.failures.front().name + '"';
  try {
    const run_report report = launch();
    if (report.outcome != run_outcome::completed)
      return "it was cut short instead of " + wanted;
    return expected.failures.empty() ? compare_passes(report, expected) : "it completed instead of " + wanted;
  } catch (const device_error& thrown) {
    return is_expected(thrown, expected) ? "" : "instead of " + wanted + " it threw: " + thrown.what();
  }
}

std::string compare_memory(const script& source, const state& found, const state& wanted) {
  if (found.draws != wanted.draws)
    return std::to_string(found.draws) + " steps have drawn instead of " + std::to_string(wanted.draws);
  if (found.words == wanted.words)
    return found.heard == wanted.heard ? "" : "the host has been sent something else";
  const auto [left, right] = std::ranges::mismatch(found.words, wanted.words);
  const auto at = static_cast<std::size_t>(left - found.words.begin());
  const std::string place = at >= found.place_of(0) ? "v" + std::to_string(at - found.place_of(0))
                                                    : "a" + std::to_string(at / source.stride()) + "[" +
                                                          std::to_string(at % source.stride()) + "]";
  return place + " is " + std::to_string(*left) + " instead of " + std::to_string(*right);
}

void compare_launches(const script& source, workspace& place, const compiler& build, verdict& result) {
  state wanted = initial_state(source);
  place.load(source, wanted);
  const program compiled = build(translate(source, place));
  bool has_failed = false;
  for (int launch = 1; launch <= source.launches; ++launch) {
    expectation expected = interpret(source, wanted);
    result.events.merge(expected.events);
    if (has_failed && expected.failures.empty())
      result.events.insert("clean launch after a failure");
    has_failed = !expected.failures.empty();

    std::string difference = compare_ending([&] { return place.run(source, compiled); }, expected);
    const state found = place.read(source);
    for (const auto& [offset, count] : expected.unsettled)
      std::copy_n(&found.words[offset], count, &wanted.words[offset]);
    if (expected.is_cut_short) {
      wanted.draws = found.draws;
      wanted.heard = found.heard;
    }
    if (difference.empty())
      difference = compare_memory(source, found, wanted);
    if (!difference.empty()) {
      result.difference = "in launch " + std::to_string(launch) + ", " + difference;
      return;
    }
    // Left as they are, the variables would mostly lead to the same failure again.
    for (int number = 0; has_failed && number < word_variables; ++number)
      place.variable(number).set(wanted.words[wanted.place_of(number)] += 1 + number);
  }
}

/// Tries to do without each statement of `body`, or with just one of its bodies. Returns whether any went.
bool shrink_body(statements& body, const std::function<bool()>& still_fails) {
  bool shrunk = false;
  for (std::size_t index = body.size(); index-- > 0;) {
    const statements before = body;
    std::vector<statements> replacements = before[index].bodies;
    replacements.insert(replacements.begin(), statements{});
    const bool replaced = std::ranges::any_of(replacements, [&](const statements& replacement) {
      body = before;
      body.insert(body.erase(body.begin() + static_cast<std::ptrdiff_t>(index)), replacement.begin(),
                  replacement.end());
      return still_fails();
    });
    shrunk = shrunk || replaced;
    if (replaced)
      continue;
    body = before;
    for (statements& inner : body[index].bodies)
      shrunk = shrink_body(inner, still_fails) || shrunk;
  }
  return shrunk;
}

} // namespace

verdict run_trial(const script& source, workspace& place, const compiler& build) {
  verdict result;
  try {
    compare_launches(source, place, build, result);
  } catch (const error& thrown) {
    result.difference = std::string("it threw: ") + thrown.what();
    result.threw = true;
  }
  return result;
}

script shrink(script failing, workspace& place, const compiler& build) {
  const bool threw = run_trial(failing, place, build).threw;
  const auto still_fails = [&] {
    const verdict result = run_trial(failing, place, build);
    return !result.difference.empty() && result.threw == threw;
  };
  while (shrink_body(failing.body, still_fails)) {
  }
  return failing;
}

} // namespace weft::differential
