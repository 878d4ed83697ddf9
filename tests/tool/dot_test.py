"""DOT in and out, judged by Graphviz's own programs."""
import gzip
import json
import subprocess
import unittest
from pathlib import Path

from harness import CHAIN, COMMANDS, ToolTest

EXAMPLES = Path("/usr/share/doc/graphviz/examples/graphs")

# For gvpr: a line for each attribute, edge and membership of a subgraph.
FACTS = r"""
BEGIN { graph_t todo[int], g, s; node_t n; edge_t e; string k, path[int], title; int at, count; }
BEG_G {
  printf("strict %d\n", isStrict($G));
  todo[0] = $G; path[0] = ""; count = 1;
  for (at = 0; at < count; at++) {
    g = todo[at];
    for (k = fstAttr($G, "G"); k != ""; k = nxtAttr($G, "G", k))
      if (aget(g, k) != "") printf("%s %s=%s\n", path[at], k, aget(g, k));
    for (n = fstnode(g); n; n = nxtnode_sg(g, n)) {
      printf("%s node %s\n", path[at], n.name);
      for (k = fstAttr($G, "N"); k != ""; k = nxtAttr($G, "N", k))
        if (aget(n, k) != "") printf("%s %s=%s %d\n", n.name, k, aget(n, k), ishtml(aget(n, k)));
      for (e = fstout_sg(g, n); e; e = nxtout_sg(g, e)) {
        printf("%s edge %s\n", path[at], e.name);
        for (k = fstAttr($G, "E"); k != ""; k = nxtAttr($G, "E", k))
          if (aget(e, k) != "") printf("%s %s=%s\n", e.name, k, aget(e, k));
      }
    }
    for (s = fstsubg(g); s; s = nxtsubg(s)) {
      title = s.name;
      if (title == "%*") title = "{}";
      path[count] = sprintf("%s/%s", path[at], title); todo[count] = s; count++;
    }
  }
}"""

RICH = rb"""strict digraph "my graph" {
  early; label="top"; node [color=red, shape=record]; edge [style=bold];
  subgraph cluster_a { cluster=true; node [shape=box]; edge [weight=2]; early; a [id=first]; early -> a;
    subgraph inner { label=""; b [color=""] } }
  subgraph other { a; early -> a; { rank=same; c; d } }
  a:p:n -> b:"x y" [key=k, label="say \"hi\"\l"]; c [label=<<b>bold</b>>]; d [label="<i>text</i>"];
  "node" -> "ends\\" -> <html\> -> "1a" -> "" -> -1.5;
}"""


def run(*command: str, given: bytes = b"", folder: Path | None = None) -> bytes:
    return subprocess.run(command, input=given, capture_output=True, cwd=folder, check=True).stdout


def facts(text: bytes) -> list[bytes]:
    return sorted(it for it in run("gvpr", FACTS, given=text).splitlines() if not it.endswith(rb" label=\N 0"))


def edges(text: bytes) -> list[str]:
    return sorted(run("gvpr", r'E { printf("%s>%s\n", tail.name, head.name) }', given=text).decode("latin1").splitlines())


def closure(pairs: list[str]) -> set[tuple[str, str]]:
    """The pairs of nodes that a path joins."""
    reached = {(it.partition(">")[0], it.partition(">")[2]) for it in pairs}
    for middle in {source for source, _ in reached}:
        targets = [target for source, target in reached if source == middle]
        reached |= {(source, it) for source, target in reached if target == middle for it in targets}
    return reached


class DotTest(ToolTest):
    def through(self, given: bytes, command: str = "reduce", *flags: str) -> bytes:
        done = self.start(command, "-", *flags, given=given)
        self.assertEqual(done.returncode, 0, done.stderr)
        return done.stdout


class LikeTred(DotTest):
    def compare(self, given: bytes) -> int:
        """Returns how many edges go."""
        ours = edges(self.through(given))
        self.assertEqual(ours, edges(run("tred", given=given)))
        return len(edges(given)) - len(ours)

    def test_on_ninjas_graph(self) -> None:
        (self.folder / "build.ninja").write_text(
            "rule r\n  command = true\nbuild a.h: r gen\nbuild a.o: r a.c | a.h gen\nbuild b.o: r b.c a.h || gen\n"
            "build app map: r a.o b.o a.h\nbuild all: phony app a.o\n")
        self.assertGreater(self.compare(run("ninja", "-t", "graph", folder=self.folder)), 0)

    def test_on_cmakes_graph(self) -> None:
        (self.folder / "CMakeLists.txt").write_text(
            "cmake_minimum_required(VERSION 3.16)\nproject(p NONE)\n"
            + "".join(f"add_library({it} INTERFACE)\n" for it in "abcd")
            + "target_link_libraries(a INTERFACE b c d m)\ntarget_link_libraries(b INTERFACE c d)\n"
              "target_link_libraries(c INTERFACE d m)\n")
        run("cmake", "-G", "Ninja", "-B", "out", "--graphviz=deps.dot", folder=self.folder)
        self.assertEqual(self.compare((self.folder / "deps.dot").read_bytes()), 4)

    @unittest.skipUnless(EXAMPLES.is_dir(), "the examples of graphviz-doc are not installed")
    def test_on_graphvizs_examples(self) -> None:
        compared = 0
        for path in sorted(EXAMPLES.glob("directed/*.gv*")):
            given = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
            status = subprocess.run(["acyclic", "-n"], input=given, capture_output=True, check=False).returncode
            with self.subTest(path.name):
                if status == 2:
                    self.refuse("undirected", "reduce", str(path))
                    continue
                if status == 1 or run("gvpr", 'E [tail == head] { print("loop") }', given=given):
                    self.assertEqual(closure(edges(self.through(given))), closure(edges(given)))
                    continue
                if self.compare(given) == 0:
                    self.assertEqual(facts(self.through(given)), facts(given))
                compared += 1
        self.assertGreater(compared, 20)

    def test_of_parallel_edges_the_first_stays_and_all_data_edges(self) -> None:
        given = b"digraph { a -> b [color=red]; a -> b [color=blue]; b -> c [bytes=1]; b -> c [bytes=2] }"
        result = self.through(given)
        self.assertEqual(edges(result), ["a>b", "b>c", "b>c"])
        self.assertIn(b"a -> b [color=red]", result)


class Keeps(DotTest):
    def test_everything_that_no_edit_touches(self) -> None:
        for given in [RICH, RICH.replace(b"strict ", b"").replace(b"early -> a;", b"early -> a [key=1];"),
                      b'digraph { a [label="' + b"\\\\x\\\n" * 9000 + b'"] }']:
            self.assertEqual(facts(self.through(given)), facts(given))

    def test_what_libcgraphs_writer_loses(self) -> None:
        self.assertEqual(self.through(b'digraph { "%1" -> "%x"; b [label=""] }'),
                         b'digraph {\n  "%1";\n  "%x";\n  b [label=""];\n  "%1" -> "%x";\n}\n')

    def test_the_encoding(self) -> None:
        text = 'digraph {\n  "caf\xe9";\n}\n'
        self.assertEqual(self.through(text.encode("utf-8-sig")), text.encode())
        self.assertEqual(self.through(text.encode("latin1")), text.encode("latin1"))
        self.assertEqual(self.result("times", text.encode("latin1"), "--json")["critical_path"], ["caf\xe9"])

    def test_bytes_that_are_not_utf8_reach_only_dot(self) -> None:
        given = b'digraph {\n  "\xe9\x9b" [device="\xfc", "\xffcost"=2];\n}\n'
        self.assertEqual(self.through(given), given)
        self.assertIn("\\u00e9\\u009b", self.succeed("times", "-", given=given)[0])
        self.assertEqual(list(self.result("simulate", given, "--json", "--gantt", "chart", "--trace", "trace")["devices"]), ["\xfc"])
        self.assertIn("\\u00e9", (self.folder / "chart").read_text(encoding="utf-8"))
        self.assertIn("traceEvents", (self.folder / "trace").read_text(encoding="utf-8"))

    def test_a_space_that_graphviz_takes_for_a_letter(self) -> None:
        self.refuse("line 2 has a no-break", "reduce", "-", given="digraph {\n a\xa0-> b }".encode())
        self.assertIn("a\xa0z".encode(), self.through('digraph { "a\xa0z" /* \xa0 */ }'.encode()))

    def test_names_that_differ_only_in_how_an_accent_is_encoded(self) -> None:
        self.assertIn('two nodes are called "caf\xe9"', self.succeed("reduce", "-", given="digraph { a -> caf\xe9; cafe\u0301 -> b }".encode())[1])
        self.assertNotIn("two nodes", self.succeed("reduce", "-", given="digraph { a -> cafe\u0301 -> b }".encode())[1])

    def test_slots_that_the_order_of_edges_implies(self) -> None:
        result = self.through(b"digraph { edge [bytes=1]; a -> z; subgraph s { b -> z } }")
        self.assertIn(b"a -> z [input=0, output=0]", result)
        self.assertIn(b"b -> z [input=1, output=0]", result)

    def test_attributes_that_only_share_a_name_with_the_tools(self) -> None:
        given = b'digraph { a [role=boss, cost="$5", cluster=true]; a -> b [input=coin]; b -> c; a -> c [input=push] }'
        self.assertEqual(facts(self.through(given)), facts(given.replace(b"a -> c [input=push]", b"")))
        self.assertIn('"role" is kept but not read', self.succeed("reduce", "-", given=given)[1])
        self.refuse('"cost" must be a number', "times", "-", given=given)
        self.refuse('"bytes" must be a number', "reduce", "-", given=b'digraph { a -> b [bytes="1,024"] }')
        self.refuse('"keep" must be true', "reduce", "-", given=b"digraph { a -> b [keep=ture] }")
        self.refuse('unknown role "swich"', "reduce", "-", given=b"digraph { a [role=noop]; b [role=swich] }")
        self.refuse('needs the attribute "role"', "partition", "-", given=b"digraph { a [role=boss, device=x]; a -> b }")


class Rewrites(DotTest):
    def test_every_command_takes_dot(self) -> None:
        given = b"// two devices\ndigraph { a [device=x, cost=2]; b [device=y, cost=1.5]; a -> b [bytes=8] }"
        (self.folder / "in.gv.gz").write_bytes(gzip.compress(given))
        for command, *flags in COMMANDS:
            self.succeed(command, "in.gv.gz", *flags)
        self.assertEqual(self.result("times", given, "--json")["makespan"], 3.5)
        self.succeed("partition", "in.gv.gz", "-o", "out.dot", "--parts-dir", "parts")
        self.succeed("verify", "in.gv.gz", "out.dot")
        self.assertEqual(edges((self.folder / "parts" / "x.dot").read_bytes()), ["a>a/send"])

    def test_defaults_do_not_leak_onto_what_is_new(self) -> None:
        result = self.through(rb'digraph { node [cost=5, keep=true, device=x]; edge [bytes=8]; b [device=y];'
                              rb'<a\"> -> b [bytes=""] }', "partition")
        found = facts(result)
        self.assertEqual([it for it in found if b"cost=" in it], [rb'a\" cost=5 0', b"b cost=5 0"])
        self.assertEqual([it for it in found if b"bytes=" in it], [])
        self.assertIn(rb' node a\"/send', found)

    def test_a_bypass_drops_the_old_port_and_may_end_strictness(self) -> None:
        result = self.through(b"strict digraph { i [role=identity]; z [keep=true]; a -> i [output=0];"
                              b"i:q -> z:r [input=0]; a -> z [output=1] }", "optimize")
        self.assertEqual(edges(result), ["a>z", "a>z"])
        self.assertIn(b"a -> z [headport=r, input=0, output=0]", result)

    def test_bad_input_is_refused(self) -> None:
        for cause, given in [("undirected", b"graph { a -- b }"),
                             ("line 2", b"digraph {\n a -> }"), ("near 'x'", b"digraph { a } x"),
                             ("badly delimited", b"digraph { a -> 1b }"), ("zero bytes", b"digraph { a }\0"),
                             ("syntax error", b"digraph { a } " + b"x" * 5000), ("endquote", b'digraph { "a }'),
                             ("more than 256 deep", b"digraph " + b"{" * 300 + b"}" * 300),
                             ("too deep", b"digraph " + b"{" * 1_000_000), ("cycle", b"digraph { a -> a [output=0] }")]:
            with self.subTest(cause):
                self.refuse(cause, "reduce", "-", given=given)
        self.refuse("written as DOT", "reduce", "-", "-o", "out.json", given=b"digraph { a }")
        self.refuse("written as JSON", "reduce", "-", "-o", "out.gv", given=json.dumps(CHAIN).encode())


if __name__ == "__main__":
    unittest.main()
