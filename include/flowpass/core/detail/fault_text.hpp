#pragma once

#include <cstddef>
#include <cstdint>
#include <string_view>

#include <flowpass/core/error.hpp>

namespace flowpass::detail {

/// In these, @0 and @1 stand for a culprit, @* and @+ for all of them as a path or a list, # for the number and $ for
/// the step.
constexpr std::string_view pattern_of(fault what) {
  switch (what) {
    case fault::too_large:
      return "the graph has more than 2^30 nodes or edges";
    case fault::duplicate_node:
      return "duplicate node @0";
    case fault::unknown_node:
      return "the graph has no node @0";
    case fault::unknown_role:
      return "node @0 has an unknown role";
    case fault::cycle:
      return "the graph has a cycle: @* -> @0";
    case fault::wrong_input_count:
      return "node @0 has the wrong number of data inputs for its role: #";
    case fault::missing_input:
      return "node @0 has no edge into its input #";
    case fault::duplicate_input:
      return "node @0 has two edges into its input #";
    case fault::no_such_input:
      return "node @0 has no input #";
    case fault::no_such_output:
      return "node @0 has no output #, which @1 reads";
    case fault::duplicate_channel:
      return "nodes @0 and @1 are the same end of one channel";
    case fault::missing_frame:
      return "the enter @0 names no frame";
    case fault::mixed_frames:
      return "node @0 has inputs from different loop frames, among them @1";
    case fault::two_parent_frames:
      return "@0 and @1 enter one frame from two different frames";
    case fault::two_loop_conds:
      return "@0 and @1 are two loop_conds of one frame";
    case fault::outside_any_loop:
      return "node @0 belongs in a loop frame, but no enter leads to it";
    case fault::loop_never_starts:
      return "the merge @0 has only back edges as data inputs, so its loop never starts";
    case fault::bad_cost:
      return "the cost or time of @* is negative or not a finite number";
    case fault::bad_arm:
      return "the body that @0 is said to take has a negative number";
    case fault::no_loop_cond:
      return "the loop that @0 enters spans devices but has no loop_cond";
    case fault::uneven_loop:
      return "cannot split the loop of @0 and @1: one may be dead while the other goes on; put the loop on one device";
    case fault::cannot_cut:
      return "cannot cut the edge @*: @0 does not fire in every iteration of its loop; put both on one device";
    case fault::variable_cannot_cross:
      return "cannot cut the edge @*: it hands on a variable, not a value; put both on one device";
    case fault::too_deep:
      return "the loops nest too deeply to be unrolled";
    case fault::bad_size:
      return "the size of @* is negative, or too great";
    case fault::bad_transfer_time:
      return "the time of a transfer is negative or not a finite number";
    case fault::no_sender:
      return "the recv @0 can never run: it waits for a send on its channel, and there is none";
    case fault::no_slot:
      return "node @0 can never run: it waits for a slot, and its device has none";
    case fault::no_devices:
      return "there is no device to place nodes on";
    case fault::pinned_apart:
      return "nodes @0 and @1 must share a device, but their group is pinned to two";
    case fault::bad_incarnation:
      return "the device of @0 has incarnation 0";
    case fault::cannot_write:
      return "an edge says that @0 writes, but its role only passes tokens on";
    case fault::writer_apart:
      return "@1 may write @0, but is on another device or memory, and would change a copy; put them together, or if "
             "it "
             "only reads, give the edge writes = false";
    case fault::written_apart:
      return "@0 may write both @1 and @2, which are on different devices; give writes = false to the edge from one "
             "that "
             "it only reads";
    case fault::bad_view:
      return "node @0 cannot be a view of input #: it lacks that input, or its role does not allow it";
    case fault::bad_flag:
      return "the loop_invariant of @0 is neither true nor false, or its inside names no body";
    case fault::undirected:
      return "the graph is not directed";
    case fault::bad_name:
      return "node @0 reads or writes a name, but its role only passes tokens on";
    case fault::constant_written:
      return "@1 writes the constant @0";
    case fault::unkept_dependency:
      return "cannot keep the order of @0, which writes, and @1 through a loop; order them with edges, and say that "
             "the dependencies are explicit";
    case fault::too_many_dependencies:
      return "@0 is one of too many opaque writers of one thing: no path through them implies an order, so each pair "
             "needs an edge";
    case fault::too_many_reasons:
      return "the edits give more than 224 different reasons";
    case fault::has_loop:
      return "cannot plan through the loop that @0 enters; plan its body as a graph of its own";
    case fault::has_delay:
      return "the edge from @0 to @1 has a delay, which this plan cannot honour";
    case fault::has_memory:
      return "the result of @0 has its memory already; plan a graph before it is allocated";
    case fault::bad_buffer:
      return "buffer @0 ends before it starts, or its size is negative";
    case fault::buffers_overflow:
      return "with @0 the sizes add up to 2^62 bytes or more";
    case fault::bad_alignment:
      return "the alignment must be at least 1, and below 2^62";
    case fault::over_capacity:
      return "the capacity is too small: # bytes are alive at step $, in @+";
    case fault::no_packing:
      return "no packing fits the capacity, though only # bytes are alive at the fullest step, $, in @+";
    case fault::out_of_steps:
      return "the search ran out of steps before it fitted the capacity, so more effort may help; # bytes are alive at "
             "the fullest step, $, in @+";
    case fault::not_listed_once:
      return "the order must list @0 exactly once";
    case fault::out_of_order:
      return "@1 is launched before @0, which it must wait for";
    case fault::not_enforced:
      return "nothing makes @1 wait for @0";
    case fault::cluster_apart:
      return "@0 and @1 are in one cluster, which runs as a unit, but on different devices or streams";
    case fault::split_cluster:
      return "@0 and @1 are in one cluster, which runs as a unit, but @2 is launched between them";
    case fault::cluster_cycle:
      return "the clusters cannot each run as a unit, since they wait for each other: @* -> @0";
    case fault::too_many_streams:
      return "a limit on streams may be at most #, over all devices";
    case fault::no_offset:
      return "the value of @0 has no offset";
    case fault::bad_offset:
      return "the offset # of @0 is not aligned, or runs past the capacity";
    case fault::overlap:
      return "@0 and @1 may be alive together, and share the byte at #";
    case fault::node_too_large:
      return "node @0, with what must stay beside it, does not fit in the memory; the least limit found is #";
    case fault::memory_too_small:
      return "the nodes do not fit in the memory; the least limit found is #";
    case fault::cannot_run:
      return "node @0 can run on none of the devices that it, and what must stay beside it, may use";
    case fault::bad_start:
      return "the placement to start from breaks a pin, a group, a limit or a choice of devices at @0";
    case fault::bad_overhead:
      return "the overhead of a task is negative or not a finite number";
    case fault::has_branch:
      return "cannot follow the branch that @0 is part of; give each side as a graph of its own";
    case fault::no_such_edge:
      return "the graph has no edge from @0 to @1";
    case fault::overflow:
      return "the times or sizes add up to more than their type can hold; use a wider type, or a larger unit";
    case fault::no_such_body:
      return "node @0 is inside body # of @1, which owns no such body";
    case fault::two_bodies:
      return "node @0 is said to be inside two bodies";
    case fault::inside_itself:
      return "an owner is inside itself: @* -> @0";
    case fault::deep_bodies:
      return "the bodies of @0 are nested more than # deep";
    case fault::bad_owner:
      return "node @0 cannot own bodies: an owner is ordinary or opaque, and no view";
    case fault::bad_inner_role:
      return "node @0 is inside @1, but a body can hold no switch, merge, loop frame, send or recv";
    case fault::leaves_body:
      return "the edge @* leaves the body that @0 is in; a value leaves a body only by being yielded to its owner";
    case fault::bad_yield:
      return "the edge @* cannot yield: that takes an edge from a node in a body to its owner, and an output from 0";
    case fault::duplicate_yield:
      return "one body of @1 yields its output # twice, once from @0";
    case fault::missing_yield:
      return "not every body of @0 yields its output #";
    case fault::bad_carrier:
      return "node @0 cannot carry #: only one ordinary node with no inputs and one output can, in a repeat that has "
             "both a data input and a yield of that number";
    case fault::body_apart:
      return "node @0 is inside @1, so it cannot be in another cluster or on another stream";
    case fault::prefilled_body:
      return "node @0 owns a body or is in one, so it cannot be prefilled; capture a node that is";
    case fault::cut_in_body:
      return "cannot cut the edge @*: its ends use different memories, but a body can hold no send or recv";
    case fault::bad_copy:
      return "output # of @0 does not get its value: a copy is missing or wrong, or its carrier lies elsewhere";
    case fault::has_body:
      return "cannot follow the bodies of @0; contract the graph to make each owner one node";
    case fault::bad_share:
      return "the share of @0 is not from 0 to 1, or an amount that it uses is negative or not a finite number";
    case fault::no_limit:
      return "node @0 uses something that has no limit: number # of its uses, counted from 0";
    case fault::over_limit:
      return "node @0 needs more than there is for it of number # of its uses, counted from 0";
    case fault::bad_own_alignment:
      return "the alignment of buffer @0 must be at least 1, and below 2^62";
    case fault::bad_memory_index:
      return "the memory of buffer @0 is not one of the # that there can be";
    case fault::offset_moved:
      return "buffer @0 is not at its fixed offset, #";
  }
  return "";
}

inline constexpr std::size_t most_culprits_shown = 8;

template <class Writer>
void spell_culprits(std::size_t culprits, std::string_view between, Writer& out) {
  for (std::size_t which = 0; which < culprits && which < most_culprits_shown; ++which) {
    out.text(which == 0 ? "" : between);
    out.culprit(which);
  }
  if (culprits <= most_culprits_shown) return;
  out.text(between);
  out.text("(");
  out.number(static_cast<std::int64_t>(culprits - most_culprits_shown));
  out.text(" more)");
}

/// Spells a pattern out, through `text(string_view)`, `number(count)` and `culprit(index)`.
template <class Writer>
void spell(std::string_view pattern, std::size_t culprits, std::int64_t number, std::int64_t step, Writer& out) {
  for (std::size_t at = 0; at < pattern.size(); ++at) {
    if (pattern[at] == '#' || pattern[at] == '$') {
      out.number(pattern[at] == '#' ? number : step);
    } else if (pattern[at] != '@') {
      out.text(pattern.substr(at, 1));
    } else if (const char next = pattern[++at]; next == '*' || next == '+') {
      spell_culprits(culprits, next == '*' ? " -> " : ", ", out);
    } else {
      const auto which = static_cast<std::size_t>(next - '0');
      which < culprits ? out.culprit(which) : out.text("a new node");
    }
  }
}

}  // namespace flowpass::detail
