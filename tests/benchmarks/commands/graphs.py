"""Seeded graphs of any size, each with features that the other benchmarks hold fixed or leave out."""
import json
import random
from typing import Any

Json = dict[str, Any]


class Graph:
    """Nodes in running order. Each is pure, and yields one value, unless its keys say otherwise."""

    def __init__(self, seed: int) -> None:
        self.chance = random.Random(seed)
        self.keys: Json = {}
        self.nodes: list[Json] = []
        self.edges: list[Json] = []
        self.sizes: list[int] = []

    def __len__(self) -> int:
        return len(self.nodes)

    def add(self, inputs: list[int], size: int = 0, **keys: Any) -> int:
        node = len(self)
        self.nodes.append({"id": node, "cost": self.chance.randint(1, 40), "pure": True, "fusible": True, **keys})
        self.sizes.append(size or 16 * self.chance.randint(1, 64))
        for source in dict.fromkeys(inputs):
            self.read(source, node)
        return node

    def read(self, source: int, target: int, **keys: Any) -> None:
        self.edges.append({"source": source, "target": target, "output": 0, "bytes": self.sizes[source], **keys})

    def wait(self, source: int, target: int) -> None:
        self.edges.append({"source": source, "target": target})

    def recent(self, count: int, reach: int) -> list[int]:
        return self.chance.choices(range(max(len(self) - reach, 0), len(self)), k=count) if self.nodes else []

    def with_results(self) -> "Graph":
        """Keeps every value that nothing reads."""
        read = {edge["source"] for edge in self.edges if "output" in edge}
        for node in self.nodes:
            if node["id"] not in read and node["pure"]:
                node["keep"] = True
        return self

    def as_json(self) -> str:
        return json.dumps({"graph": self.keys, "nodes": self.nodes, "edges": self.edges})

    def as_dot(self) -> str:
        def attributes(keys: Json, *known: str) -> str:
            texts = {key: ",".join(map(str, value)) if isinstance(value, list) else str(value).lower() for key, value in keys.items()}
            return "[" + " ".join(f'{key}="{text}"' for key, text in texts.items() if key not in known) + "]"

        nodes = [f"{node['id']} {attributes(node, 'id')}" for node in self.nodes]
        edges = [f"{edge['source']} -> {edge['target']} {attributes(edge, 'source', 'target')}" for edge in self.edges]
        return "\n".join([f"digraph {{ graph {attributes(self.keys)}", *nodes, *edges, "}"])

    def as_buffers(self) -> str:
        """A table of the values, each alive until its last reader."""
        last = list(range(len(self)))
        for edge in self.edges:
            if "output" in edge:
                last[edge["source"]] = max(last[edge["source"]], edge["target"])
        return "id,lower,upper,size\n" + "".join(f"{node},{node},{last[node] + 1},{size}\n" for node, size in enumerate(self.sizes))


def hubs(nodes: int) -> Graph:
    """Fan-in and fan-out with long tails: what has many readers gains more, and a few nodes read hundreds of values."""
    graph = Graph(1)
    popular = [graph.add([])]
    while len(graph) < nodes:
        fan_in = min(int(graph.chance.paretovariate(1.3)), len(graph))
        inputs = graph.recent(fan_in, 20 * fan_in) + graph.chance.choices(popular, k=1)
        waits = graph.recent(2, 100)
        node = graph.add(inputs)
        for source in set(waits):
            graph.wait(source, node)
        popular += inputs[-1:] * 3 + [node]
    return graph.with_results()


def devices(nodes: int) -> Graph:
    """Clusters of up to eight nodes on 24 devices. Some nodes take a part of their device, or one of a few licences."""
    graph = Graph(2)
    graph.keys = {"limits": "licence=3", "bandwidth": 200}
    while len(graph) < nodes:
        place = {"device": graph.chance.randrange(24), "cluster": len(graph)}
        last = graph.add(graph.recent(3, 200), **place)
        for _ in range(graph.chance.randrange(8)):
            last = graph.add([last, *graph.recent(1, 30)], **place)
        graph.add([last], device=place["device"], share=0.5, uses="licence=1", fusible=False)
    return graph.with_results()


def bodies(nodes: int) -> Graph:
    """Loops that each hold a branch of two arms, with few nodes in each body."""
    graph = Graph(3)
    outside = [graph.add([])]

    def owner(inputs: list[int], bodies: str, **keys: Any) -> int:
        return graph.add(inputs, 256, bodies=bodies, cost=0, fusible=False, **keys)

    def chain(start: int, inside: list[int]) -> int:
        for _ in range(graph.chance.randint(1, 5)):
            start = graph.add([start, graph.chance.choice(outside[-12:])], inside=inside)
        return graph.add([start], 256, inside=inside)

    while len(graph) < nodes:
        start = graph.add(graph.chance.choices(outside[-12:], k=2), 256)
        loop = owner([start], "repeat", trips=graph.chance.randint(2, 9))
        carried = graph.add([], 256, inside=[loop, 0], carries=0, cost=0, fusible=False)
        branch = owner([chain(carried, [loop, 0])], "one_of", inside=[loop, 0])
        for arm in range(2):
            graph.read(chain(carried, [branch, arm]), branch, yields=0)
        graph.read(branch, loop, yields=0)
        outside += [loop, graph.add([loop])]
    return graph.with_results()


def views(nodes: int) -> Graph:
    """Views, results that may take an input's place, and effects that read and write a hundred names."""
    graph = Graph(4)
    graph.add([])
    while len(graph) < nodes:
        made = graph.add(graph.recent(2, 40), scratch=64)
        view = graph.add([made], graph.sizes[made], view_of=0, cost=0)
        graph.read(view, graph.add([], graph.sizes[made]), may_overwrite=True)
        read, written = graph.chance.sample(range(100), 2)
        graph.add(graph.recent(3, 8), pure=False, fusible=False, reads=f"r{read}", writes=f"r{written}")
    return graph.with_results()


def towers(nodes: int) -> Graph:
    """Three training steps side by side, with skips of any length. Each backward node reads two forward values."""
    graph = Graph(5)
    for _ in range(3):
        forward = [graph.add([])]
        while len(forward) < nodes // 6:
            forward.append(graph.add([forward[-1], graph.chance.choice(forward[-6:])]))
        gradient = forward[-1]
        for layer in reversed(range(len(forward))):
            gradient = graph.add([gradient, forward[layer], forward[max(layer - 1, 0)]])
    return graph.with_results()


SHAPES = {shape.__name__: shape for shape in (hubs, devices, bodies, views, towers)}
