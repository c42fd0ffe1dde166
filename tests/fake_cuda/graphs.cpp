// The stand-in's graphs.

#include <array>
#include <bit>

#include "backend/gpu/cuda/cuda_api.h"
#include "card.h"

namespace shoal::fake {
namespace {

void require_graph(Graph* graph, bool is_executable) {
  require(card.graphs.contains(graph), "a graph was made and has not been destroyed");
  require(graph->is_executable == is_executable,
          "only an instantiated graph is launched, and only another changed");
}

int add_node(Graph::Node** made, Graph* graph, Graph::Node* const* before, std::size_t count,
             Graph::Node node) {
  require_graph(graph, false);
  require(graph->nodes.empty() ? count == 0 : count == 1 && *before == &graph->nodes.back(),
          "each node waits for the one before, since others may run in any order");
  *made = &graph->nodes.emplace_back(std::move(node));
  return 0;
}

int destroy(Graph* graph, bool is_executable) {
  const auto lock = in_context();
  require_graph(graph, is_executable);
  card.graphs.erase(graph);
  delete graph;
  return 0;
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)

FAKE_API cuGraphCreate(Graph** graph, unsigned flags) {
  const auto lock = in_context();
  require(flags == 0, "a graph has no flags");
  return answer(graph, *card.graphs.insert(new Graph).first);
}

FAKE_API cuGraphAddKernelNode_v2(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                                 std::size_t count, const cuda::KernelNode* kernel) {
  const auto lock = in_context();
  require(kernel->function != nullptr && kernel->kernel == nullptr, "a node names a function");
  const auto triple = [](const auto& sizes) { return Triple{sizes[0], sizes[1], sizes[2]}; };
  return add_node(node, graph, before, count,
                  launching(*static_cast<Function*>(kernel->function), triple(kernel->groups),
                            triple(kernel->threads), static_cast<int>(kernel->local_bytes),
                            kernel->arguments, kernel->extra));
}

FAKE_API cuGraphAddMemcpyNode(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                              std::size_t count, const cuda::CopyNode* copy, void* context) {
  const auto lock = in_context();
  require(context == pushed, "a node runs in the current context");
  require(copy->width > 0 && copy->height == 1 && copy->depth == 1, "a node copies one row");
  const auto start_of = [&](const cuda::CopyNode::Side& side) {
    require(side.memory == cuda::kDeviceMemory && side.reserved == nullptr &&
                side.origin == std::array<std::size_t, 4>{},
            "a node copies within the device, from the start of its addresses");
    require(side.pitch >= copy->width && side.pitch < std::size_t{1} << 31,
            "a pitch holds a row, and is within the device's limit");
    require_on_device(std::bit_cast<char*>(side.device), copy->width);
    return std::bit_cast<char*>(side.device);
  };
  char* const to = start_of(copy->to);
  const char* const from = start_of(copy->from);
  return add_node(node, graph, before, count, {copying(to, from, copy->width), {to, from}});
}

FAKE_API cuGraphAddMemsetNode(Graph::Node** node, Graph* graph, Graph::Node* const* before,
                              std::size_t count, const cuda::FillNode* fill, void* context) {
  const auto lock = in_context();
  require(context == pushed, "a node runs in the current context");
  require(fill->element_bytes == 1 && fill->width > 0 && fill->height == 1,
          "a node fills one row of bytes");
  auto* const to = std::bit_cast<char*>(fill->to);
  return add_node(node, graph, before, count,
                  {filling(to, static_cast<int>(fill->value), fill->width), {to}});
}

FAKE_API cuGraphInstantiateWithFlags(Graph** executable, Graph* graph, unsigned long long flags) {
  const auto lock = in_context();
  require_graph(graph, false);
  require(flags == 0, "a graph has no flags");
  ++card.counts.graphs;
  return answer(executable,
                *card.graphs.insert(new Graph{true, graph->is_stale, graph->nodes}).first);
}

FAKE_API cuGraphLaunch(Graph* graph, void* stream) {
  const auto lock = in_context(stream);
  require_graph(graph, true);
  require(!graph->is_stale, "no memory of a graph has been freed");
  ++card.counts.launches;
  for (const Graph::Node& node : graph->nodes) {
    card.counts.kernels += node.kernels;
    if (!kIsIdle || &node == &graph->nodes.back()) card.queue.push_back(node.work);
  }
  return 0;
}

FAKE_API cuGraphDestroy(Graph* graph) {
  return destroy(graph, false);
}

FAKE_API cuGraphExecDestroy(Graph* graph) {
  return destroy(graph, true);
}

// NOLINTEND(readability-identifier-naming)

}  // namespace shoal::fake
