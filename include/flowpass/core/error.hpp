#pragma once

#include <flowpass/detail/macros_off.hpp>

#include <cstdint>
#include <vector>

#include <flowpass/detail/id.hpp>

namespace flowpass {

/// What is wrong with an input. Each comment says what `error::nodes` and `error::number` hold.
enum class fault : std::uint8_t {
  too_large,              ///< More than `max_graph_size` nodes or edges.
  duplicate_node,         ///< The node that was declared twice.
  unknown_node,           ///< The handle that an edge or an argument names, and no node has.
  unknown_role,           ///< The node whose role is none of the enumerators.
  cycle,                  ///< The nodes of one cycle, in order.
  wrong_input_count,      ///< The node, and the number of data inputs that it has.
  missing_input,          ///< The node, and a slot that no edge fills.
  duplicate_input,        ///< The node, and a slot that two edges fill.
  no_such_input,          ///< The node, and the negative slot that an edge names.
  no_such_output,         ///< The source and target of the edge, and the output that it reads.
  duplicate_channel,      ///< Two sends, or two recvs, on one channel.
  missing_frame,          ///< An enter that names no frame.
  mixed_frames,           ///< A node, and an input of it that is in another frame than the rest.
  two_parent_frames,      ///< Two enters that enter one frame from different frames.
  two_loop_conds,         ///< Two loop_conds of one frame.
  outside_any_loop,       ///< An exit, next_iteration or loop_cond that is in no frame.
  loop_never_starts,      ///< A merge that has only back edges as data inputs.
  bad_cost,               ///< The node, or the ends of the edge, whose time is negative or not a finite number.
  bad_arm,                ///< The `one_of` whose `taken` is negative.
  no_loop_cond,           ///< An enter of a frame that spans parts and has no loop_cond.
  uneven_loop,            ///< Two next_iterations of a frame that spans parts, which are not known to be live together.
  cannot_cut,             ///< The ends of an edge between parts whose source does not fire in every iteration.
  variable_cannot_cross,  ///< The ends of an edge that would hand a variable to a control-flow node in another part.
  too_deep,               ///< `verify` would have to unroll too many iterations of nested loops.
  bad_size,               ///< The node, or the ends of the edge, whose size in bytes is negative.
  bad_transfer_time,      ///< The time of a transfer, or the control latency, is negative or not a finite number.
  no_sender,              ///< A recv that waits for a send which is not in the graph.
  no_slot,                ///< A node on a device that has no slots.
  no_devices,             ///< No device was offered to `place`.
  pinned_apart,           ///< Two nodes of one group, which is pinned to two devices.
  bad_incarnation,        ///< A node on a sending device whose incarnation is zero.
  cannot_write,           ///< A node whose role only passes tokens on, with an edge that says it writes.
  writer_apart,           ///< A variable, and a node that may write it from another device or memory.
  written_apart,          ///< A node, and two variables that it may write, which must be on different devices.
  bad_view,               ///< The node, and the input slot that it lacks, or that its role cannot make a view of.
  bad_name,               ///< A node that reads or writes a name, which its role does not allow.
  bad_flag,               ///< A node whose `loop_invariant` or `inside` cannot be read.
  undirected,             ///< Nothing: the graph's edges have no direction.
  constant_written,       ///< A constant, and a node that writes its storage.
  unkept_dependency,  ///< A writer and a node that uses the same thing, whose order in or across a loop cannot be kept.
  too_many_dependencies,  ///< An opaque writer, one of so many that ordering each pair would take too much memory.
  too_many_reasons,       ///< Nothing: a plan can hold 224 different reasons in the user's own words.
  has_loop,               ///< An enter: memory, streams and tasks are planned only for graphs without loops.
  has_delay,              ///< The ends of an edge with a delay that the pass cannot honour.
  has_memory,             ///< A node whose result has its memory already, which others may share.
  bad_buffer,             ///< A buffer that ends before it starts, or whose size is negative.
  buffers_overflow,       ///< The buffer or node with which the sizes, and any gaps, add up to 2^62 or more.
  bad_alignment,          ///< Nothing: the alignment is 0, or 2^62 or more.
  over_capacity,          ///< Those alive at the fullest `step`, and the bytes that they need, which are too many.
  no_packing,             ///< The same, where those bytes would fit, but it is proved that no offsets do.
  out_of_steps,           ///< The same, where the search gave up.
  not_listed_once,        ///< A node that an order leaves out or repeats.
  out_of_order,           ///< A node, and one that is launched before it but needs it or waits for it.
  not_enforced,           ///< A node, and one that needs it, which no stream or wait holds back.
  cluster_apart,          ///< Two members of one cluster, which are on different devices or streams.
  split_cluster,          ///< Two members of one cluster, and a node that an order puts between them.
  cluster_cycle,          ///< A member of each cluster or other node on a cycle, which only the clusters close.
  too_many_streams,       ///< Nothing, and the most streams that all devices together may be limited to.
  no_offset,              ///< The maker of storage that was given no offset.
  bad_offset,             ///< The same, where it is not aligned or runs past the capacity, and the offset.
  overlap,           ///< Two buffers, or the makers of two storages, that may be alive together, and a byte of both.
  node_too_large,    ///< A node that does not fit the memory, with what must stay beside it, and a limit that would do.
  memory_too_small,  ///< Nothing, and the least limit on memory with which the search succeeds.
  cannot_run,        ///< A node that can run on no device that it, and those which must stay beside it, may use.
  bad_start,         ///< A node that the placement to start from puts where it cannot be.
  bad_overhead,      ///< Nothing: the overhead of a task is negative or not a finite number.
  has_branch,        ///< A switch, merge or trigger, which the pass cannot follow.
  no_such_edge,      ///< Two nodes that no edge leads from and to.
  overflow,          ///< Nothing: times or sizes add up to the greatest number that their type holds, or more.
  no_such_body,      ///< A node, the node that it is said to be inside, and the number of a body which that lacks.
  two_bodies,        ///< A node that is said to be inside two bodies.
  inside_itself,     ///< Owners of which each is inside the next, and the last inside the first.
  deep_bodies,       ///< An owner that is nested too deeply, and `max_body_depth`.
  bad_owner,         ///< A node with bodies whose role is neither ordinary nor opaque, or that is a view.
  bad_inner_role,    ///< A node whose role cannot be in a body, and its owner.
  leaves_body,       ///< The ends of an edge from a body to anywhere but that body, one within it, or its owner.
  bad_yield,        ///< The ends of an edge that yields to another node than its source's owner, or no output's number.
  duplicate_yield,  ///< The ends of an edge, and an output that its body yields twice.
  missing_yield,    ///< An owner, and an output that is read or yielded, but that some body does not yield.
  bad_carrier,      ///< A node, and the number that it cannot carry.
  body_apart,       ///< A node in a body and its owner, which are in different clusters or on different streams.
  prefilled_body,   ///< An owner, or a node in a body, that is said to be prefilled.
  cut_in_body,      ///< The ends of an edge in a body, which use different memories.
  bad_copy,         ///< An owner, and an output that the copies do not give its value, or whose carrier lies elsewhere.
  has_body,         ///< An owner, which the pass cannot follow.
  bad_share,        ///< A node whose share is not from 0 to 1, or that uses an amount that is negative or not finite.
  no_limit,         ///< A node, and the position among its uses of a name that has no limit.
  over_limit,       ///< A node, and the position among its uses of a name of which it needs more than it can ever get.
  bad_own_alignment,  ///< A buffer whose alignment is 0, or 2^62 or more.
  bad_memory_index,   ///< A buffer whose memory is not numbered from 0 to below `max_memories`, and that limit.
  offset_moved,       ///< A buffer that is not at its fixed offset, and that offset.
};

/// The faults are numbered from 0 up to this one.
inline constexpr fault last_fault = fault::offset_moved;

/// The most nodes, and the most edges, that a graph may have.
inline constexpr std::uint32_t max_graph_size = 1U << 30U;

/// A fault and its culprits, in the user's own handles. `message` in io/messages.hpp puts it into words.
template <class Node>
struct error {
  fault what = fault::too_large;
  std::vector<Node> nodes = {};
  std::int64_t number = 0;
  std::int64_t step = 0;
};

namespace detail {

/// An error whose culprits are still numbers.
using problem = error<id>;

}  // namespace detail
}  // namespace flowpass

#include <flowpass/detail/macros_on.hpp>
