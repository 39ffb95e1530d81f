#include "lowering/report/labels.hpp"

#include <fmt/format.h>
#include <range/v3/algorithm/all_of.hpp>
#include <range/v3/algorithm/contains.hpp>

#include <bit>

namespace weft::detail {
namespace {

constexpr std::size_t most_labels = 12;

/// The length of the printable character that `text` starts with, or 0.
std::size_t character_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text.front());
  if (lead < 0x80)
    return lead >= ' ' && lead != 0x7F ? 1 : 0;
  const auto length = static_cast<std::size_t>(std::countl_one(lead));
  const auto continues = [](char byte) { return (byte & 0xC0) == 0x80; };
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length ||
      !ranges::all_of(text.substr(1, length - 1), continues))
    return 0;
  const bool is_control = lead == 0xC2 && static_cast<unsigned char>(text[1]) < 0xA0;
  return is_control ? 0 : length;
}

bool is_bookkeeping(const node& one) {
  return one.is<begin_launch_node, receive_node, progress_node, sync_node, last_block_node, region_node>();
}

std::string keys_in_words(const std::vector<match_key>& keys) {
  std::string text;
  for (const match_key& key : keys)
    text +=
        (text.empty() ? "" : ", ") +
        (key.is_negative ? std::to_string(static_cast<std::int64_t>(key.bits)) : std::to_string(key.bits));
  return text;
}

} // namespace

std::string printable(std::string_view text) {
  constexpr std::string_view digits = "0123456789abcdef";
  std::string shown;
  while (!text.empty()) {
    const std::size_t length = character_length(text);
    const auto byte = static_cast<unsigned char>(text.front());
    if (length == 0)
      shown += {'\\', 'x', digits[byte / 16], digits[byte % 16]};
    shown += text.substr(0, length);
    text.remove_prefix(std::max<std::size_t>(length, 1));
  }
  return shown;
}

std::vector<std::string> labels_of(const ir& program, const graph_node& labelled) {
  if (!labelled.source->is<region_node>())
    return {printable(describe(program, labelled.statement))};
  std::vector<statement_id> statements;
  for_each_node(*labelled.source, [&](const node& inner) {
    for_each_statement(inner, [&](statement_id held) {
      if (!is_bookkeeping(inner) && !ranges::contains(statements, held))
        statements.push_back(held);
    });
  });
  std::vector<std::string> labels;
  for (const statement_id held : statements) {
    if (labels.size() == most_labels) {
      labels.push_back(fmt::format("and {} more", statements.size() - most_labels));
      break;
    }
    const bool is_construct = !program.statements[held].source->children.empty();
    labels.push_back((is_construct ? "control of " : "") + printable(describe(program, held)));
  }
  return labels.empty() ? std::vector<std::string>{"the launch's record"} : labels;
}

std::string arm_label(const syntax& construct, std::size_t arm) {
  if (construct.kind == syntax_kind::match)
    return arm < construct.arm_keys.size() ? keys_in_words(construct.arm_keys[arm]) : "otherwise";
  return arm == 0 ? "then" : "else";
}

} // namespace weft::detail
