// The IR before and after each pass, in the order that they run. Those for batches have a file of their own.
#include "lowering/around.hpp"
#include "lowering/arrays.hpp"
#include "lowering/codegen/print_kernel.hpp"
#include "support/add_amount.hpp"

using namespace weft;
using namespace weft::testing;
using doctest::Contains;

namespace {

struct add_to_total {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(int& total) const { ++total; }
};

struct clear_first {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN void operator()(span<int> all) const { all[0] = 0; }
};

struct write_through {
  static constexpr bool runs_on_cpu = true;
  int* target;
  WEFT_FN void operator()(int from, index_t i) const { target[i] = from; }
};

struct smaller_at {
  static constexpr bool runs_on_cpu = true;
  const int* keys;
  WEFT_FN int operator()(int left, int right) const { return keys[left] < keys[right] ? left : right; }
};

struct as_number {
  static constexpr bool runs_on_cpu = true;
  WEFT_FN int operator()(index_t i) const { return static_cast<int>(i); }
};

constexpr compile_options graph_forms{.loops = loop_form::conditional, .branches = branch_form::conditional};

} // namespace

TEST_CASE_FIXTURE(arrays,
                  "examine_functions gives a call its snippet, and the memory that its pointer is in") {
  const around pass("examine_functions", each(in(a), position, write_through{b.data()}));
  CHECK(pass.before == Contains("f0 unpasted("));
  pass.check_adds("f0(a0, 0:s64)");
  pass.check_adds("writes allocation a1 of 4194304 bytes");
}

TEST_CASE_FIXTURE(arrays, "check_parallel changes nothing, and refuses a conflict") {
  const around pass("check_parallel", parallel(fill(a, 1), fill(b, 2)));
  pass.check_shapes("fork[parallel_loop|parallel_loop]", "fork[parallel_loop|parallel_loop]");
  CHECK(pass.before == pass.after);
  CHECK_ERROR(lowered(parallel(there(), fill(a, 1))), usage_error, "parallel");
}

TEST_CASE_FIXTURE(arrays, "pin_updated_vars loads and stores a var that a step takes by address") {
  around("pin_updated_vars", assign(v, 1) >> once(updates(v), add_to_total{}) >> fill(a, v))
      .check_shapes("= once parallel_loop", "store once load parallel_loop");
}

TEST_CASE_FIXTURE(arrays, "broadcast_reads has the leader read pinned memory") {
  const pinned_buffer<int> flag(cpu(), 1);
  around("broadcast_reads", assign(v, flag[0])).check_shapes("load =", "relay load =");
}

TEST_CASE_FIXTURE(arrays, "place_host_copies gives a large copy to a copy engine") {
  around("place_host_copies", download() >> copy(a, b))
      .check_shapes("parallel_loop parallel_loop", "copy parallel_loop");
}

TEST_CASE("place_scratch gives parallel branches scratch of their own") {
  detail::target real = large_gpu();
  real.ordinal = 0;
  const flow with_scratch = capture(scratch(512), [](cudaStream_t /*stream*/, void* /*room*/) {}).declared();
  around("place_scratch", parallel(with_scratch, with_scratch), {}, real).check_adds("scratch 512 at 512");
}

TEST_CASE_FIXTURE(arrays, "flip_pointers exchanges two registers, and moves the data at most once") {
  around("flip_pointers", loop_while(v, there() >> flip(a, b)))
      .check_shapes("begin_launch = while[parallel_loop parallel_loop = end_iteration]",
                    "begin_launch = while[parallel_loop exchange = end_iteration] parallel_loop =");
}

TEST_CASE_FIXTURE(arrays, "drop_repeated_checks checks a slice once until its count changes") {
  const auto part = a.slice(0, v);
  around("drop_repeated_checks", fill(part, 1) >> fill(part, 2) >> assign(v, 3) >> fill(part, 4))
      .check_shapes("begin_launch check parallel_loop check parallel_loop = check parallel_loop",
                    "begin_launch check parallel_loop parallel_loop = check parallel_loop");
}

TEST_CASE_FIXTURE(arrays, "drop_repeated_checks carries a check into a loop that cannot change its outcome") {
  const flow step = fill(a.slice(0, v), 1);
  CHECK(lowered(step >> repeat(9, step)).count<detail::check_node>() == 1);
  CHECK(lowered(step >> repeat(9, step >> assign(v, v + 1))).count<detail::check_node>() == 2);
}

TEST_CASE_FIXTURE(arrays, "fuse_loops merges steps up to one that gathers, and moves scalar work ahead") {
  around("fuse_loops", fill(a, 1) >> assign(v, 2) >> each(inout(a), v, add_amount{}) >> there())
      .check_shapes("parallel_loop = parallel_loop parallel_loop", "= parallel_loop parallel_loop");
}

TEST_CASE_FIXTURE(arrays,
                  "fuse_loops moves a reduction up to an earlier one, with the scalars that it needs") {
  const var<int> w(cpu());
  const var<int> spread(cpu());
  const var<int> other(cpu());
  const auto moment = [] WEFT_FN(int element, int centre) { return element - centre; };
  const flow of_a = sum(v, in(a)) >> assign(v, v + 1) >> sum(spread, in(a), v, moment);
  const flow of_b = sum(w, in(a)) >> assign(w, w + 1) >> sum(other, in(a), w, moment);
  around("fuse_loops", of_a >> of_b)
      .check_shapes("parallel_loop = parallel_loop parallel_loop = parallel_loop",
                    "parallel_loop = parallel_loop");
  // It stays behind a step that writes what it reads, and behind a check.
  CHECK(lowered(of_a >> back() >> of_b).count<detail::parallel_loop>() == 3);
  CHECK(lowered(of_a >> require(v > 0, "empty") >> of_b).count<detail::parallel_loop>() == 4);
}

TEST_CASE("vectorise_loops marks a long loop over aligned words") {
  const arrays large(1 << 22);
  around("vectorise_loops", each(inout(large.a), 1, add_amount{})).check_adds("likely 4194304 vectorised");
}

TEST_CASE_FIXTURE(arrays, "follow_extents makes a narrow and a wide copy of a loop") {
  const around pass("follow_extents",
                    loop_while(v, each(over(v), out(b), reads(a), shift{}) >> sum(v, over(v), in(b))));
  pass.check_adds("switches teams");
  pass.check_shapes("begin_launch = while[check parallel_loop = end_iteration]",
                    "begin_launch = while[check = parallel_loop = end_iteration =] while[= while[check = "
                    "parallel_loop = end_iteration =] = while[check = parallel_loop = end_iteration =]]");
}

TEST_CASE_FIXTURE(arrays, "keep_resident puts a loop into one region") {
  const around pass("keep_resident", loop_while(v, there() >> back()));
  pass.check_adds("region resident grid ");
  pass.check_shapes("begin_launch = while[parallel_loop parallel_loop = end_iteration]",
                    "region[begin_launch = while[parallel_loop parallel_loop = end_iteration]]");
}

TEST_CASE_FIXTURE(arrays, "predicate_branches replaces a branch with predicates") {
  around("predicate_branches", when(v, there()).otherwise(back()), {.branches = branch_form::guarded})
      .check_shapes("if[parallel_loop|parallel_loop]", "predicate predicate parallel_loop parallel_loop");
}

TEST_CASE_FIXTURE(arrays, "unroll_loops writes out a short loop") {
  around("unroll_loops", repeat(2, there()), {.loops = loop_form::unrolled})
      .check_shapes("begin_launch = while[parallel_loop = end_iteration]",
                    "begin_launch = predicate parallel_loop = end_iteration predicate parallel_loop = "
                    "end_iteration predicate");
}

TEST_CASE_FIXTURE(arrays,
                  "guard_stops has work after a check watch for it, and a copy node wait behind a branch") {
  const around pass("guard_stops", require(v, "") >> there() >> download(), graph_forms);
  pass.check_adds("stops 0x1/0x1");
  pass.check_shapes("begin_launch check parallel_loop copy", "begin_launch check parallel_loop if[copy]");
}

TEST_CASE_FIXTURE(arrays, "interleave_loops has two endless loops share one") {
  const arrays other;
  around("interleave_loops", parallel(loop_while(v, download()), loop_while(other.v, other.download())),
         graph_forms)
      .check_shapes("begin_launch fork[= while[copy = end_iteration]|= while[copy = end_iteration]]",
                    "begin_launch fork[= while[fork[switch[=|copy = end_iteration =|=]|switch[=|copy = "
                    "end_iteration =|=]] =]]");
}

TEST_CASE_FIXTURE(arrays, "add_setters sets a loop's handle before it and at the end of its body") {
  around("add_setters", loop_while(v, there()), graph_forms)
      .check_shapes("begin_launch = while[parallel_loop = end_iteration]",
                    "begin_launch = set_condition while[parallel_loop = end_iteration set_condition]");
}

TEST_CASE_FIXTURE(arrays, "form_kernels gives each parallel loop a region with the scalar work beside it") {
  around("form_kernels", fill(a, 1) >> there() >> assign(v, b[0]),
         compile_options{.fuse_steps = false, .loops = loop_form::conditional})
      .check_shapes("parallel_loop parallel_loop load =", "fill region[parallel_loop load =]");
}

TEST_CASE_FIXTURE(arrays, "add_spill_slots gives a slot to a count that outlasts a kernel") {
  around("add_spill_slots", repeat(100, there()), graph_forms).check_adds("s64 at arena+");
}

TEST_CASE_FIXTURE(arrays,
                  "place_syncs separates steps that gather, and lets a reduction do that where it can") {
  const compile_options grid{.loops = loop_form::grid};
  around("place_syncs", loop_while(v, there() >> back()), grid)
      .check_shapes(
          "region[begin_launch = while[parallel_loop parallel_loop = end_iteration]]",
          "region[begin_launch = while[parallel_loop sync parallel_loop = end_iteration sync] last_block]");
  const around shared("place_syncs", loop_while(v, there() >> sum(v, in(b)) >> back()), grid);
  shared.check_adds("likely 1048576 syncs");
  shared.check_shapes(
      "region[begin_launch = while[parallel_loop parallel_loop = end_iteration]]",
      "region[begin_launch = while[parallel_loop parallel_loop = end_iteration sync] last_block]");
}

TEST_CASE_FIXTURE(arrays,
                  "place_syncs ends an iteration with a sync only if the start of the next needs one") {
  const buffer<int> c(cpu(), a.size());
  const flow gather = each(out(c), reads(b), shift{});
  around("place_syncs", loop_while(v, fill(a, v) >> there() >> gather), {.loops = loop_form::grid})
      .check_shapes("region[begin_launch = while[parallel_loop parallel_loop parallel_loop = end_iteration]]",
                    "region[begin_launch = while[parallel_loop sync parallel_loop sync parallel_loop = "
                    "end_iteration] last_block]");
}

TEST_CASE_FIXTURE(arrays, "place_syncs has the first block wait alone between steps that only it has") {
  const arrays small(100);
  const flow work = loop_while(v, sum(v, in(a)) >> small.there() >> small.back());
  around("place_syncs", work, {.loops = loop_form::grid}).check_adds("sync in block");
  CHECK(lowered(work, {.loops = loop_form::grid}).explains("  1 barrier a pass"));
}

TEST_CASE_FIXTURE(arrays, "place_syncs puts a sync into an arm if only that arm needs it") {
  const flow rarely = when(v > 0, there());
  around("place_syncs", loop_while(v, rarely >> fill(a, 1)), {.loops = loop_form::grid})
      .check_shapes("region[begin_launch = while[if[parallel_loop] parallel_loop = end_iteration]]",
                    "region[begin_launch = while[if[parallel_loop sync] parallel_loop = end_iteration sync] "
                    "last_block]");
}

TEST_CASE("follow_warps spares the step after a reduction by row its sync") {
  const buffer<int> entries(cpu(), 512 * 512);
  const buffer<int> totals(cpu(), 512);
  const flow work =
      repeat(9, sum(by_row(totals), over(512, 512), in(entries)) >> each(inout(totals), 1, add_amount{}));
  around("follow_warps", work).check_adds(" by warps");
  CHECK(lowered(work).count<detail::sync_node>() == 0);
  CHECK(lowered(work, {.fuse_steps = false}).count<detail::sync_node>() == 2);
}

TEST_CASE_FIXTURE(arrays, "store_by_owners spares a store its syncs, unless the leader uses that array too") {
  const compile_options grid{.loops = loop_form::grid};
  const flow work = fill(a, v) >> assign(a[7], 1) >> sum(v, in(a));
  around("store_by_owners", loop_while(v, work), grid).check_adds("by 4 own of a0]  //");
  CHECK(lowered(loop_while(v, work), grid).count<detail::sync_node>() == 0);
  const around kept("store_by_owners", loop_while(v, work >> once(updates(a), clear_first{})), grid);
  CHECK(kept.before == kept.after);
}

TEST_CASE("place_grids gives each block a band of a stencil's grids, with halos") {
  const arrays field(index_t{512} * 512);
  const auto u = field.a.shaped(512, 512);
  const auto next = field.b.shaped(512, 512);
  const flow step = each(out(next), neighbours<1>(u, boundary_rule::zero),
                         [] WEFT_FN(int& to, const neighbourhood<int, 2>& at) { to = at(-1, 0) + at(1, 0); });
  const around pass("place_grids", repeat(1000, step >> flip(u, next)));
  pass.check_adds(" of 262144 by 4 with halos of 512");
  pass.check_adds("band of a");
}

TEST_CASE_FIXTURE(arrays, "place_sums keeps sums in shared memory only if they fit") {
  const auto count = [] WEFT_FN(int key, const keyed_sums<int>& sums) { sums.add(key, 1); };
  around("place_sums", each(in(a), adds(b.slice(0, 16)), count)).check_adds("of 64 bytes in shared");
  const around large("place_sums", each(in(a), adds(b), count));
  CHECK(large.before == large.after);
}

TEST_CASE("place_arrays takes registers, then shared memory, for arrays that only their owners write") {
  const arrays small(60'000);
  const flow own = each(inout(small.a), 1, add_amount{});
  around("place_arrays", repeat(100, own)).check_adds("keeps [a0 of 60000 s32 in registers, 60000 written]");
  around("place_arrays", repeat(100, own >> small.there() >> sum(small.v, in(small.a))))
      .check_adds("in registers, 60000 written through,");
  const buffer<int> large(cpu(), 2'000'000);
  around("place_arrays", repeat(100, each(inout(large), 1, add_amount{})), {.wide_loads = false})
      .check_adds("in shared, 2000000 written]");
  const pinned_buffer<int> watched(cpu(), 1000);
  for (const flow& work :
       {flow(repeat(100, own >> assign(small.a[3], 0))),
        flow(repeat(100, each(inout(watched), 1, add_amount{}))), flow(own >> small.back() >> own)})
    CHECK(around("place_arrays", work).after != Contains("keeps"));
}

TEST_CASE("place_arrays leaves room for the large scalars that a kernel only sets") {
  struct table {
    int entries[5120];
  };
  const var<table> from(cpu());
  const var<table> to(cpu());
  const buffer<int> own(cpu(), 6500);
  const flow step = each(inout(own), 1, add_amount{});
  const compile_options block{.loops = loop_form::one_block};
  CHECK(around("place_arrays", repeat(100, step >> assign(to, from)), block, large_gpu(75)).after !=
        Contains("in shared"));
}

TEST_CASE_FIXTURE(arrays, "place_syncs leaves rows that the device chooses to their threads") {
  const auto syncs_with = [&](index_t stride) {
    const flow work =
        loop_while(v, fill(a.slice(v * stride, 5000), 1) >> sum(v, in(a.slice((v + 1) * stride, 5000))));
    return lowered(work, {.loops = loop_form::grid}).count<detail::sync_node>();
  };
  CHECK(syncs_with(5000) == 0);
  CHECK(syncs_with(5001) == 1);
}

TEST_CASE_FIXTURE(arrays, "add_cancellation lets the vote ride on a sync, or else adds a periodic check") {
  const compile_options grid{.loops = loop_form::grid};
  around("add_cancellation", loop_while(v, there() >> back()), grid)
      .check_shapes(
          "region[begin_launch = while[parallel_loop sync parallel_loop = end_iteration sync] last_block]",
          "region[begin_launch = while[parallel_loop sync parallel_loop = cancellation_check sync leave] "
          "last_block]");
  around("add_cancellation", repeat(1000, fill(a, v)), grid)
      .check_shapes("region[begin_launch = while[parallel_loop = end_iteration] last_block]",
                    "region[begin_launch = while[parallel_loop = periodic_check] last_block]");
}

TEST_CASE_FIXTURE(arrays, "chain_conditionals puts the branches with conditional nodes one after another") {
  const arrays other;
  around("chain_conditionals", parallel(when(v, download()), when(v, other.download())))
      .check_shapes("fork[region[set_condition] if[copy]|region[set_condition] if[copy]]",
                    "fork[region[set_condition] if[copy] region[set_condition] if[copy]]");
}

TEST_CASE("order_nodes has a long step wait only for what it depends on") {
  const arrays one(1 << 24);
  const arrays other(1 << 24);
  const around pass("order_nodes", one.there() >> other.there() >> one.back(),
                    {.fuse_steps = false, .loops = loop_form::conditional});
  pass.check_adds("after 0  // s2");
  CHECK(pass.after != Contains("after 0  // s1"));
}

TEST_CASE_FIXTURE(arrays, "join_bodies ends a body that forks with an empty kernel") {
  const arrays other;
  around("join_bodies", when(v, parallel(download(), other.download())))
      .check_shapes("region[set_condition] if[fork[copy|copy]]",
                    "region[set_condition] if[fork[copy|copy] region]");
}

TEST_CASE_FIXTURE(arrays, "the verifier names the pass that has left the IR ill formed") {
  using namespace detail;
  const auto broken_by = [&](const auto& damage) {
    make_plan(syntax_of(assign(v, v + 1) >> there()), large_gpu(), {},
              [&](std::string_view pass, ir& program) {
                if (pass == "fuse_loops")
                  damage(program);
                verify(program, pass);
              });
  };
  const auto set_value = [](ir& program, const expr& changed) {
    program.nodes.front().as<assign_node>()->value = changed;
  };
  CHECK_ERROR(broken_by([&](ir& program) { set_value(program, truth(true)); }), internal_error,
              "after the pass fuse_loops");
  CHECK_ERROR(broken_by([&](ir& program) {
                set_value(program, read(program, add_temporary(program, data_type_of<int>())));
              }),
              internal_error, "a temporary that nothing sets");
  CHECK_ERROR(broken_by([](ir& program) { program.nodes.push_back({.form = sync_node{}}); }), internal_error,
              "outside any kernel");
  CHECK_ERROR(broken_by([](ir& program) {
                program.nodes.back().as<parallel_loop>()->steps.front().call.arguments.pop_back();
              }),
              internal_error, "too few or too many arguments");
}

TEST_CASE_FIXTURE(arrays, "a write to what a reduction's operator reads waits for a sync of its own") {
  const flow pass =
      reduce(v, smaller_at{a.data()}, 0, over(a.size()), position, as_number{}) >> assign(a[v], 7);
  const around synced("place_syncs", repeat(100, pass), {.loops = loop_form::grid});
  CHECK(shape_of(synced.after.c_str()).c_str() == Contains("parallel_loop check sync store"));
}

TEST_CASE_FIXTURE(arrays, "every block waits for what that operator reads, however few its elements") {
  const buffer<int> keys(cpu(), 32);
  const flow least = reduce(v, smaller_at{keys.data()}, 0, over(20), position, as_number{});
  const flow work = loop_while(v, fill(a, v) >> fill(keys, v) >> least);
  CHECK(around("place_syncs", work, {.loops = loop_form::grid}).after != Contains("sync in block"));
}

TEST_CASE_FIXTURE(arrays, "a load before a flip does not share the kernel of a step after it") {
  const buffer<int> other(cpu(), a.size());
  const var<int> last(cpu());
  const flow rest = flip(a, b) >> fill(other, last);
  for (const flow& work : std::vector<flow>{when(a[7] > 0, rest), assign(last, a[7]) >> rest}) {
    const lowered made(loop_while(v, work),
                       {.loops = loop_form::conditional, .branches = branch_form::guarded});
    CHECK(made.count<detail::exchange_node>() == 1);
    for_each_node(made.plan.program.nodes, [](const detail::node& one) {
      if (one.is<detail::region_node>() && detail::holds<detail::load_node>(one))
        CHECK_FALSE(detail::holds<detail::parallel_loop>(one));
    });
  }
}

TEST_CASE("the threads of one block meet before their leader stores a var that they load") {
  for (const index_t size : {2, 200}) {
    const arrays small(size);
    const lowered made(each(inout(small.a), small.v, add_amount{}) >> assign(small.v, 5));
    const std::string printed = detail::print_kernel(std::get<detail::kir::kernel>(made.plan.kernels.at(0)));
    CHECK(printed.find("element_loop") < printed.find("sync block"));
    CHECK(printed.find("sync block") < printed.find("/8 = "));
  }
}
