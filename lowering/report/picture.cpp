#include "lowering/report/picture.hpp"

#include "lowering/report/labels.hpp"

#include <fmt/format.h>
#include <range/v3/view/reverse.hpp>

#include <array>

namespace weft::detail {
namespace {

/// Graphviz reads backslash sequences and HTML entities even between quotes.
std::string quoted(const std::vector<std::string>& lines) {
  std::string text = "\"";
  for (const std::string& line : lines) {
    text += &line == lines.data() ? "" : "\\n";
    for (const char letter : line) {
      text += letter == '\\' || letter == '"' ? "\\" : "";
      text += letter;
      text += letter == '&' ? "amp;" : "";
    }
  }
  return text + '"';
}

class dot_writer {
public:
  /// An edge whose head is still to come.
  struct loose_end {
    int from;
    std::string label;
  };
  using ends = std::vector<loose_end>;

  int add_step(const std::vector<std::string>& lines, const ends& entries) {
    return add_node(lines, "", entries);
  }
  int add_test(const std::vector<std::string>& lines, const ends& entries) {
    return add_node(lines, ", shape=hexagon, style=filled, fillcolor=\"#ffe9b0\"", entries);
  }

  void connect(const ends& entries, int to, std::string_view style = "") {
    // An edge inside a cluster would draw both its nodes into it.
    for (const loose_end& entry : entries)
      edges_ += fmt::format("n{} -> n{} [label={}{}];\n", entry.from, to, quoted({entry.label}), style);
  }

  void open_box(const std::string& label) {
    nodes_ += fmt::format("subgraph cluster{} {{\nlabel={};\n", count_++, quoted({label}));
  }
  void close_box() { nodes_ += "}\n"; }

  std::string finish() const {
    return "digraph weft {\n"
           "graph [fontname=Helvetica, fontsize=11, labeljust=l, style=rounded, color=gray60, "
           "ranksep=0.25];\n"
           "node [fontname=Helvetica, fontsize=11, height=0.3, shape=box, style=\"filled,rounded\", "
           "fillcolor=\"#dcebfa\"];\n"
           "edge [fontname=Helvetica, fontsize=10];\n" +
           nodes_ + edges_ + "}\n";
  }

private:
  int add_node(const std::vector<std::string>& lines, std::string_view style, const ends& entries) {
    nodes_ += fmt::format("n{} [label={}{}];\n", count_, quoted(lines), style);
    connect(entries, count_);
    return count_++;
  }

  std::string nodes_;
  std::string edges_;
  int count_ = 0;
};

using ends = dot_writer::ends;

void append(ends& all, const ends& more) { all.insert(all.end(), more.begin(), more.end()); }

/// Meets the statements in the order that `build_ir` numbered them.
class source_drawing {
public:
  source_drawing(const ir& program, dot_writer& dot) : program_(program), dot_(dot) {}

  ends add_sequence(const syntax& root, ends entries) {
    // Null stands for the end of a named sequence.
    for (std::vector waiting{&root}; !waiting.empty();) {
      const syntax* const current = waiting.back();
      waiting.pop_back();
      if (current == nullptr) {
        dot_.close_box();
      } else if (current->kind != syntax_kind::sequence) {
        entries = add_statement(*current, entries);
      } else {
        if (!current->name.empty()) {
          dot_.open_box(printable(current->name));
          waiting.push_back(nullptr);
        }
        for (const syntax_ptr& child : ranges::views::reverse(current->children))
          waiting.push_back(child.get());
      }
    }
    return entries;
  }

private:
  ends add_statement(const syntax& source, const ends& entries) {
    const std::string label = printable(describe(program_, next_++));
    if (source.kind == syntax_kind::break_if) {
      const int test = dot_.add_test({label}, entries);
      breaks_.push_back({.from = test, .label = "break"});
      return {{.from = test, .label = ""}};
    }
    if (source.children.empty())
      return {{.from = dot_.add_step({label}, entries), .label = ""}};
    dot_.open_box("");
    const int head = dot_.add_test({label}, entries);
    const bool loops = source.kind >= syntax_kind::loop_while && source.kind <= syntax_kind::batched;
    ends exits = loops ? add_loop(source, head) : add_arms(source, head);
    dot_.close_box();
    return exits;
  }

  ends add_loop(const syntax& loop, int head) {
    ends outer_breaks = std::exchange(breaks_, {});
    ends again =
        add_sequence(*loop.children.front(),
                     {{.from = head, .label = loop.kind == syntax_kind::batched ? "problem" : "pass"}});
    int test = head;
    if (loop.kind == syntax_kind::do_while) {
      test = dot_.add_test({"test"}, again);
      again = {{.from = test, .label = "again"}};
    }
    dot_.connect(again, head, ", style=dashed, constraint=false");
    breaks_.push_back({.from = test, .label = "done"});
    return std::exchange(breaks_, std::move(outer_breaks));
  }

  ends add_arms(const syntax& construct, int head) {
    const bool parallel = construct.kind == syntax_kind::parallel;
    const std::size_t with_fallback =
        construct.kind == syntax_kind::match ? construct.arm_keys.size() + 1 : 2;
    ends exits;
    for (std::size_t arm = 0; arm < (parallel ? construct.children.size() : with_fallback); ++arm) {
      const ends entry{{.from = head, .label = parallel ? "" : arm_label(construct, arm)}};
      append(exits, arm < construct.children.size() ? add_sequence(*construct.children[arm], entry) : entry);
    }
    return exits;
  }

  const ir& program_;
  dot_writer& dot_;
  statement_id next_ = 0;
  ends breaks_;
};

std::string heading_of(const graph_node& drawn) {
  const cudaGraphNodeParams& parameters = drawn.parameters;
  if (parameters.type == cudaGraphNodeTypeConditional)
    return std::array{"IF", "WHILE", "SWITCH"}.at(parameters.conditional.type);
  const auto* const region = drawn.source->as<region_node>();
  if (region == nullptr)
    return std::array{"kernel", "memcpy", "memset", "host", "child graph", "empty"}.at(parameters.type);
  return std::array{"kernel, ", "resident kernel, ", "kernel, ", "batch kernel, "}.at(
             static_cast<std::size_t>(region->form)) +
         std::to_string(parameters.kernel.gridDim.x) + " x " + std::to_string(parameters.kernel.blockDim.x);
}

std::string label_of(const graph_edge& edge, const graph_description& graph) {
  if (edge.kind != edge_kind::full)
    return "programmatic";
  return graph[edge.from].bodies.empty() ? "" : "afterwards";
}

void draw_graph(const ir& program, const graph_description& graph, const ends& entries, dot_writer& dot) {
  std::vector<int> numbers;
  for (const graph_node& drawn : graph) {
    ends before = drawn.after.empty() ? entries : ends{};
    for (const graph_edge& edge : drawn.after)
      before.push_back({.from = numbers[edge.from], .label = label_of(edge, graph)});
    std::vector<std::string> lines = labels_of(program, drawn);
    lines.insert(lines.begin(), heading_of(drawn));
    if (drawn.bodies.empty()) {
      numbers.push_back(dot.add_step(lines, before));
      continue;
    }
    dot.open_box("");
    numbers.push_back(dot.add_test(lines, before));
    const bool loops = drawn.source->is<loop_node>();
    for (std::size_t arm = 0; arm < drawn.bodies.size(); ++arm) {
      const std::string label = loops ? "pass" : arm_label(*program.statements[drawn.statement].source, arm);
      draw_graph(program, drawn.bodies[arm], {{.from = numbers.back(), .label = label}}, dot);
    }
    dot.close_box();
  }
}

} // namespace

std::string picture_as_written(const ir& program) {
  dot_writer dot;
  const ends exits = source_drawing(program, dot).add_sequence(*program.source, {});
  dot.add_test({"end"}, exits);
  return dot.finish();
}

std::string picture_as_lowered(const ir& program, const graph_description& graph) {
  dot_writer dot;
  draw_graph(program, graph, {}, dot);
  return dot.finish();
}

} // namespace weft::detail
