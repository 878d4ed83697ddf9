#include <optional>
#include <string>

#include <flowpass/analysis/verify.hpp>
#include <flowpass/core/adaptors.hpp>
#include <flowpass/io/verdict.hpp>
#include <flowpass/passes/optimize.hpp>
#include <flowpass/passes/partition.hpp>

#include "support/harness.hpp"

namespace {

using test::loop;

/// A primed node is a clone. The devices of `after` are its parts.
flowpass::result<flowpass::verdict<std::string>, std::string> verified(const test::net& before, const test::net& after,
                                                                       std::size_t most_runs = 512) {
  const auto copy_of = [](const std::string& name) {
    return name.ends_with('\'') ? std::optional(name.substr(0, name.size() - 1)) : std::nullopt;
  };
  const auto part_of = [&](const std::string& name) { return after[name].device; };
  const auto cluster_of = [&](const std::string& name) { return after[name].cluster; };
  return flowpass::verify(
      test::string_graph(before), test::string_graph(after),
      flowpass::verify_options{
          .copy_of = copy_of, .part_of = part_of, .cluster_of = cluster_of, .most_runs = most_runs});
}

/// The graph with its nodes, and so its edges, declared in the opposite order.
test::net backwards(const test::net& graph) {
  test::net turned{{graph.ops.rbegin(), graph.ops.rend()}};
  for (test::op& node : turned.ops) {
    for (test::use& input : node.inputs) input.source = static_cast<int>(graph.ops.size()) - 1 - input.source;
  }
  return turned;
}

/// "ok", or the witness in words. The order of declaration must not change which.
std::string judged(const std::string& before, const std::string& after) {
  const auto found = verified(test::parse(before), test::parse(after));
  if (!found.has_value()) return "error: " + flowpass::message(found.error());
  const auto turned = verified(backwards(test::parse(before)), backwards(test::parse(after)));
  CHECK(turned->exhaustive == found->exhaustive);
  CHECK(turned->witness.has_value() == found->witness.has_value());
  return found->exhaustive ? "ok" : flowpass::message(*found);
}

/// The same for two graphs that start with `common`.
std::string judged(const std::string& common, const std::string& before, const std::string& after) {
  return judged(common + "; " + before, common + "; " + after);
}

std::string control_loop() {
  return "; z=constant()@1; ce=enter[f](z)@1; cm=merge(ce,cn)@1; sc=send[c](c); rc=recv[c](^cm)@1;"
         "cs=switch(cm,rc)@1; cn=next_iteration(cs:1)@1";
}

std::string remote_body(const std::string& gate = "^cm") {
  return loop("s1=send[1](s:1); r1=recv[1](" + gate + ")@1; w=effect(r1)@1; s2=send[2](w)@1; b=recv[2](^m)");
}

std::string local_body() { return loop("w=effect(s:1); b=identity(w)"); }

}  // namespace

TEST_CASE("verify judges reductions") {
  const std::string chain = "a>b b>c c>d d>e";
  CHECK(judged(chain, "a>c b>e", "a") == "ok");
  CHECK(judged("a>b b>c a>c", "a>b a>c") == "'c' no longer waits for 'b'");
  CHECK(judged("a>b; c", "a>b b>c") == "ok");
  CHECK(judged("stamp=opaque(^build); stamp>ship", "build>ship", "") == "'ship' no longer waits for 'build'");
  CHECK(judged("a>b; o=opaque(^a,^b)", "a>b; o=opaque(^b)") == "ok");
  CHECK(judged("a=pure(x); d=effect(^^a)", "a=pure(x); d=effect(^x)") ==
        "'d' no longer waits for 'a', as a kept edge demands");
  CHECK(judged("a=pure(x); d=effect(^^a)", "a=pure(x); n=noop(^a); d=effect(^n)") == "ok");
  CHECK(judged("", "") == "ok");
}

TEST_CASE("verify finds one lost order among hundreds") {
  const auto chain = [](int gap) {
    std::string text;
    for (int at = 0; at < 200; ++at) {
      text += test::numbered("n$", at) + (at == gap ? " " : ">") + test::numbered("n$ ", at + 1);
    }
    return text;
  };
  CHECK(judged(chain(-1), chain(-1)) == "ok");
  CHECK(judged(chain(-1), chain(-1) + "n0>n200") == "ok");
  CHECK(judged(chain(-1), chain(150) + "n149>n151 n150>n152") == "'n151' no longer waits for 'n150'");
}

TEST_CASE("verify rejects the rewrites that change a branch") {
  const std::string branch = "s=switch(x,p)";
  CHECK(judged(branch + "; t=identity(s:1); g=trigger(^t)", "!e=effect(^t,^g)", "!e=effect(^g)") ==
        "'e' now runs, when 's' is false");
  CHECK(judged(branch + "; t=identity(s:1); g=trigger(^t)", "!e=effect(^t,^g)", "!e=effect(^t)") == "ok");
  CHECK(judged(branch, "i=identity(x,s:1); !y=pure(i:0)", "!y=pure(x)") == "'y' now runs, when 's' is false");

  const std::string two = branch + "; e=effect(); z=switch(x,p,^e)";
  CHECK(judged(two + "; !r=effect(^m)", "m=merge(s:0,z:1,^e)", "m=merge(s:0,z:1)")
            .starts_with("'r' no longer waits for 'e', when"));
  const std::string merged = two + "; n=pure(z:1); !r=effect(m)";
  const std::string gated = "g=noop(^n); m=merge(n,s:0,^g)";
  CHECK(judged(merged, gated, "m=merge(n,s:0,^n)") == "ok");
  for (const std::string& before : {gated, std::string("m=merge(n,s:0,^n)")}) {
    CHECK(judged(merged, before, "m=merge(n,s:0)").starts_with("'r' no longer waits for 'e'"));
  }

  const std::string received = "n=pure(r); !y=pure(x,^n)";
  CHECK(judged("r=recv()", received, "!y=pure(x,^r)") == "'y' now runs, when 'r' gets a dead message");
  CHECK(judged("r=recv()", received, "a=identity(r); !y=pure(x,^a)") == "ok");

  const std::string fan = "c=constant(); n=pure(s:1); g=noop(^n,^c);" + test::repeated(3, "!y$=pure(x,^g) ");
  CHECK(judged(branch, fan, "a=identity(s:1);" + test::repeated(3, "!y$=pure(x,^a) ")) == "ok");
  CHECK(judged(branch, fan, test::repeated(3, "!y$=pure(x,^s) ")).ends_with("now runs, when 's' is false"));
  CHECK(judged(branch, "!y=pure(x)", "!y=pure(x,^a); a=identity(s:0)") == "'y' is now dead, when 's' is true");
}

TEST_CASE("verify keeps an enter away from a merge of several inputs") {
  const std::string frame = "d=invariant[f](x); l=enter[f](p); !w=effect(m)";
  CHECK(judged(frame, "i=identity(d); m=merge(i,l)", "m=merge(d,l)") ==
        "the merge 'm' now reads the enter 'd' directly");
  CHECK(judged(frame, "i=identity(d); j=identity(i); m=merge(j,l)", "j=identity(d); m=merge(j,l)") == "ok");
}

TEST_CASE("verify judges noops, identities and barriers") {
  const std::string unused = "n=pure(src:0,src:1,src:0); !k=effect(^n)";
  CHECK(judged("src", unused, "!k=effect(^src)") == "ok");
  CHECK(judged("src", unused, "!k=effect()") == "'k' no longer waits for 'src'");
  const std::string shared = "i=identity(x,^w); !c=pure(i); !d=pure(i)";
  CHECK(judged("w", shared, "!c=pure(x,^w); !d=pure(x,^w)") == "ok");
  CHECK(judged("w", shared, "!c=pure(x,^w); !d=pure(x)") == "'d' no longer waits for 'w'");
  CHECK(judged("c=constant(); !y=effect(^c)", "!y=effect()") == "ok");
  const std::string all = "a>c a>d b>c b>d";
  CHECK(judged(all, "n=noop(^a,^b); n>c n>d") == "ok");
  CHECK(judged(all, "n=noop(^a); n>c n>d b>c") == "'d' no longer waits for 'b'");
}

TEST_CASE("verify compares effects and values") {
  CHECK(judged("a; b", "a") == "'b' no longer fires");
  CHECK(judged("a", "a; b") == "'b' now runs");
  CHECK(judged("a", "a=noop()") == "'a' no longer fires");
  CHECK(judged("a; b", "!y=pure(a,b)", "!y=pure(b,a)") == "'y' gets other values");
  CHECK(judged("a", "!y=pure(a)", "!y=pure(a:1)") == "'y' gets other values");
  CHECK(judged("!y=pure(x)", "k=cast(x); !y=pure(k)") == "ok");
  CHECK(judged("a; b", "o=send[out](a)", "o=send[out](b)") == "'o' gets other values");
}

TEST_CASE("verify lets only pure nodes be cloned") {
  CHECK(judged("q=mixed(x,x); !c=mixed(q:1,x)", "!u=mixed(q,x)", "q'=mixed(x,x); !u=mixed(q',x)") == "ok");
  CHECK(judged("q=mixed(x,x)", "!u=mixed(q,x)", "other=mixed(x,x); !u=mixed(other,x)") == "'u' gets other values");
  CHECK(judged("q=effect(x); !c=pure(q:1)", "!u=pure(q)", "q'=effect(x); !u=pure(q')") == "'q' now runs twice");
}

TEST_CASE("a race guarantees only what all its live inputs do") {
  const std::string race = "e; a=pure(x,^e); m=merge(a,b)";
  CHECK(judged(race, "b=pure(x); r=effect(m,^e)", "b=pure(x); r=effect(m)") == "'r' no longer waits for 'e'");
  CHECK(judged(race, "b=pure(x,^e); r=effect(m,^e)", "b=pure(x,^e); r=effect(m)") == "ok");
}

TEST_CASE("verify judges cut edges") {
  const std::string before = "s=switch(x,p); a=effect(s:1); c=effect(^a)";
  const std::string sender = "s=switch(x,p); a=effect(s:1); k=constant(^a); o=send[1](k); r=recv[1]()@1;";
  CHECK(judged(before, sender + "i=identity(r)@1; c=effect(^i)@1") == "ok");
  CHECK(judged(before, sender + "c=effect(^r)@1") == "'c' now runs, when 's' is false");
  CHECK(judged(before, "s=switch(x,p); a=effect(s:1); o=send[1](x); r=recv[1]()@1; i=identity(r)@1; c=effect(^i)@1") ==
        "'c' now runs, when 's' is false");
  CHECK(judged("a>c", "a; c=effect(^a)@1") == "the edge 'a' -> 'c' joins two parts");
}

TEST_CASE("verify judges loops across parts") {
  CHECK(judged(local_body(), remote_body() + control_loop()) == "ok");
  CHECK(judged(local_body(), remote_body("")).starts_with("the rewritten graph is invalid"));
  // The other part enters the frame, but nothing there starts a second iteration.
  CHECK(judged(local_body(), remote_body("^ce") + "; z=constant()@1; ce=invariant[f](z)@1") ==
        "'b' in iteration 1 waits for ever, when 'c' in iteration 0 is true and 'c' in iteration 1 is false");
  CHECK(judged(loop(), "w=pure(m)", "o=send[1](m); z=constant()@1; ce=enter[f](z)@1; r=recv[1](^ce)@1")
            .starts_with("what 'o' in iteration 1 sends is never received"));

  const std::string sender = "; sx=send[x](x); rx=recv[x]()@1; k=invariant[f](rx)@1; v=pure(k)@1; sv=send[v](v)@1";
  const std::string reads_invariant = loop("k=invariant[f](x); v=pure(k); b=pure(s:1,v)");
  const std::string receiver = loop("rv=recv[v](^m); b=pure(s:1,rv)");
  CHECK(judged(reads_invariant, receiver + sender + control_loop()) == "ok");
  CHECK(judged(reads_invariant, receiver + sender) ==
        "'rv' in iteration 1 waits for ever, when 'c' in iteration 0 is true and 'c' in iteration 1 is false");
}

TEST_CASE("verify rejects a cut below an enter or next_iteration") {
  const std::string before = loop() + "; m2=merge(e,n); w=effect(m2)";
  const std::string common = loop() + control_loop() + "; w=effect(m2)@1";
  const std::string enter = "sx=send[x](x); rx=recv[x]()@1; e'=enter[f](rx)@1;";
  const std::string next = "sb=send[b](b); rb=recv[b](^cm)@1; n'=next_iteration(rb)@1;";
  CHECK(judged(before, common + ";" + enter + next + "m2=merge(e',n')@1") == "ok");
  CHECK(judged(before, common + ";" + next + "se=send[e](e); re=recv[e](^cm)@1; m2=merge(re,n')@1")
            .starts_with("'re' in iteration 1 waits for ever"));
  CHECK(judged(before, common + ";" + enter + "sn=send[n](n); rn=recv[n](^cm)@1; m2=merge(e',rn)@1") ==
        "'rn' in iteration 0 waits for ever, when 'c' in iteration 0 is false");
}

TEST_CASE("verify rejects gates that deadlock") {
  const std::string before = "a; b=pure(a); c=pure(b); !d=pure(c)";
  const std::string cut =
      "a; s1=send[1](a); b=pure(r1)@1; s2=send[2](b)@1; r2=recv[2](); c=pure(r2); s3=send[3](c); !d=pure(r3)@1;";
  CHECK(judged(before, cut + "r1=recv[1]()@1; g=trigger(^b)@1; r3=recv[3](^g)@1") == "ok");
  CHECK(judged(before, cut + "r3=recv[3]()@1; g=trigger(^d)@1; r1=recv[1](^g)@1")
            .starts_with("the rewritten graph is invalid: the graph has a cycle"));
  const std::string late = loop() + "; a=effect()@1; o=send[1](a)@1; u=effect(y,r)";
  CHECK(judged(late, "r=recv[1]()", "g=trigger(^y); r=recv[1](^g)") == "ok");
  CHECK(judged(late, "r=recv[1]()", "g=trigger(^t); r=recv[1](^g)").ends_with("among them 'r'"));
}

TEST_CASE("verify counts iterations") {
  const std::string endless = "e=enter[f](x); m=merge(e,n); c=loop_cond(m); n=next_iteration(m)";
  CHECK(judged(endless, "w=effect(m)", "i=identity(m); w=effect(i)") == "ok");
  CHECK(judged(endless, "w=effect(m)", "w=effect(e)").starts_with("'w' in iteration 1 no longer fires"));
  CHECK(judged(loop(), loop("b=identity(m)")) ==
        "'n' in iteration 2 goes on, so its loop no longer stops, when 'c' in iteration 0 is false and 'c' in "
        "iteration 1 is false and 'c' in iteration 2 is false");
  CHECK(verified(test::parse(loop()), test::parse(loop())).value().runs == 3);

  const std::string inner =
      "e2=enter[g](s:1); m2=merge(e2,n2); c2=loop_cond(m2); s2=switch(m2,c2); n2=next_iteration(v); b=exit(s2:0);"
      "v=effect(s2:1)";
  CHECK(judged(loop(inner), "w=effect(v,^v)", "w=effect(v)") == "ok");
  CHECK(judged(loop(inner), "w=effect(v)", "w=effect(v,^e2)").starts_with("'w' in iteration 1.1 no longer fires"));
}

TEST_CASE("a loop on an untaken branch leaves its exit dead") {
  const std::string start = "o=switch(x,p); e=enter[f](o:1); m=merge(e,n); c=loop_cond(m); s=switch(m,c)";
  CHECK(judged(start + "; n=next_iteration(s:1); out=exit(s:0)", "g=trigger(^out); w=effect(^g)", "w=effect(^x,^p)") ==
        "ok");
}

TEST_CASE("verify follows when a variable is read") {
  const std::string common = "v=variable(); w=effect(v)";
  const std::string late = "!y=pure(v,^w)";
  const std::string received =
      "r=recv[1]()@1; k=constant(^w); o=send[2](k); q=recv[2]()@1; !y=pure(r,^j)@1;"
      "j=identity(q)@1;";
  CHECK(judged(common, late, received + "g=trigger(^w); i=identity(v,^g); s=send[1](i)") == "ok");
  CHECK(judged(common, late, received + "s=send[1](v)") == "'y' may now read its variable before 'w'");
  CHECK(judged(common, late, "i=identity(v); !y=pure(i,^w)") == "'y' may now read its variable before 'w'");
  CHECK(judged("v=variable()", "i=identity(v); w=effect(v,^i); !y=pure(i,^w)", "w=effect(v); !y=pure(v,^w)") ==
        "'w' may now run before 'y' reads its variable");
  CHECK(judged(common + "; s=switch(v,p)", "!y=pure(s:1,^w)", "i=identity(s:1); !y=pure(i,^w)") ==
        "'y' may now read its variable before 'w', when 's' is true");
  CHECK(judged("v=variable(); q=pure(v); w=effect(v,^q)", "!y=pure(q)", "q'=pure(v); !y=pure(q')") ==
        "'w' may now run before 'q' reads its variable");
}

TEST_CASE("verify samples where the outcomes are many") {
  const std::string branches = test::repeated(40, "p$=effect(); s$=switch(x,p$); e$=effect(s$:1);");
  const test::net before = test::parse(branches + "y=effect(^e0,^e39)");
  CHECK(flowpass::message(*verified(before, before, 20)) == "no difference in a sample of outcomes (20 runs)");
  const auto found = verified(before, test::parse(branches + "y=effect(^e0,^e20,^e39)"), 40);
  const auto witness = found->witness.value_or(flowpass::witness<std::string>{});
  CHECK(witness.what == flowpass::loss::now_dead);
  CHECK(witness.nodes.at(0).node == "y");
  CHECK(witness.outcomes.size() == 40);
}

TEST_CASE("only a fault of the first graph is an error") {
  CHECK(judged("a>a", "a") == "error: the graph has a cycle: 'a' -> 'a'");
  CHECK(judged("a", "a>a") == "the rewritten graph is invalid: the graph has a cycle: 'a' -> 'a'");
}

TEST_CASE("verify lets only control edges order an opaque node") {
  CHECK(judged("a=opaque(); !r=effect(b)", "b=opaque(a,^a)", "b=opaque(a)") == "'b' no longer waits for 'a'");
  CHECK(judged("a=opaque()", "!r=effect(a,^a)", "!r=effect(a)") == "'r' no longer waits for 'a'");
  CHECK(judged("a; i=pure(a); !r=effect(b)", "b=opaque(i,^a)", "b=opaque(i)") == "'b' no longer waits for 'a'");
}

TEST_CASE("verify rejects a writer that gets a copy") {
  const std::string copied = "i=identity(w); s=send[1](i); r=recv[1]()@1; ";
  CHECK(judged("w=variable()", "!u=effect(w)", copied + "!u=effect(r)@1") ==
        "'u' now gets a copy of what it may write");
  CHECK(judged("w=pure()", "!u=pure(*w)", copied + "!u=pure(*r)@1") == "'u' now gets a copy of what it may write");
  CHECK(judged("w=variable()", "!u=effect(~w)", copied + "!u=effect(~r)@1") == "ok");
}

TEST_CASE("verify rejects two reads of a variable in place of one") {
  CHECK(judged("v=variable(); w=effect(v)", "i=identity(v); !y=pure(i); !z=pure(i)", "!y=pure(v); !z=pure(v)") ==
        "'z' and 'y' no longer share one read of their variable");
}

TEST_CASE("verify rejects a change of facts") {
  std::string invariant = loop();
  invariant.replace(invariant.find("enter"), 5, "invariant");
  CHECK(judged(loop(), invariant) == "'e' now gives its value to other iterations");
  CHECK(judged("!y=pure(x)", "y=pure(x)") == "'y' is no longer kept");
  CHECK(judged("!y=pure(a,b)", "a=recv[1](); b=recv[2]()", "a=recv[2](); b=recv[1]()") ==
        "'a' is now on another channel");
  CHECK(judged("u=effect(a)", "a; !b=pure(u,a)", "a=effect()#K; !b=pure(u,a)#K") ==
        "the cluster of 'a' waits for itself, through 'u'");
}

TEST_CASE("where no output is marked, verify wants every value") {
  const std::string start = "a=pure(); y=pure(a); ";
  CHECK(judged(start + "z=pure(a,y)", start + "z=pure(y,a)") == "'z' gets other values");
  CHECK(judged(start + "z=pure(a,y)", "") == "'a' no longer fires");
  CHECK(judged(start + "z=pure(a,y,^a)", start + "z=pure(a,y)") == "ok");
}

TEST_CASE("verify steers its samples to the nodes that were never live") {
  std::string chain = test::repeated(20, "p$=effect(); g$=switch(x,p$); e$=effect(g$:1); ") + "s0=switch(x,p0); ";
  for (int at = 1; at < 20; ++at)
    chain += test::numbered("s$=switch(s", at) + test::numbered("$:0,", at - 1) + test::numbered("p$); ", at);
  chain += test::repeated(20, "!b$=pure(s$:1); ");
  std::string all = "!all=pure(x";
  for (int at = 0; at < 20; ++at) all += test::numbered(at % 3 == 0 ? ",g$:0" : ",g$:1", at);
  all += ")";
  for (const std::string node : {"!b13=pure(s13:1", "!all=pure(x"}) {
    std::string changed = chain + all;
    changed.insert(changed.find(node) + node.size(), ",x");
    CHECK(judged(chain + all, changed).find("gets other values") != std::string::npos);
  }
  const test::net graph = test::parse(chain + all + "; n=pure(s3:0,s3:1); !m=pure(n)");
  CHECK(flowpass::message(*verified(graph, graph, 80)) ==
        "no difference in a sample of outcomes (80 runs); never live, so not checked: 'n', 'm'");
}

TEST_CASE("verify accepts partition, and optimize after it, against the original") {
  for (const char* text : {"a=variable(); b=variable()@1; !s=pure(a,b)@1",
                           "v=variable(); w=effect(v); i=identity(v,^w)@1; !y=pure(i)@1; !z=pure(i,i)@1",
                           "v=variable(); i=identity(v)@1; !w=effect(*i)@1",
                           "a=pure(); i=identity(a)@1; w=effect(*i); !y=pure(i,^w)@1; !z=effect(a:1,a,^w)@2",
                           "a=pure(); s=switch(a,p)@1; w=effect(*s:1); !y=pure(a,^w)@1"}) {
    const test::index_graph graph(test::parse(text));
    const auto device_of = test::field(graph, &test::op::device);
    const auto split = flowpass::partition(graph, device_of).value();
    CHECK(flowpass::verify(graph, split).value().exhaustive);
    CHECK(flowpass::verify(graph, flowpass::optimize(split, device_of).value()).value().exhaustive);
  }
}

TEST_CASE("verify follows a map from new handles") {
  const test::net before = test::parse("a; b; !y=pure(a,b,^n); n=noop(^a)");
  const auto check = [&](const std::string& text) {
    const test::net after = backwards(test::parse(text));
    const auto original_of = [&](int node) {
      const std::string& name = after.ops[static_cast<std::size_t>(node)].name;
      return name == "fresh" ? std::nullopt : std::optional(name);
    };
    const flowpass::verify_options options{.original_of = original_of};
    return flowpass::message(*flowpass::verify(test::string_graph(before), test::index_graph(after), options));
  };
  CHECK(check("a; b; fresh=identity(a); !y=pure(fresh,b)") == "the meaning is kept under every outcome (1 run)");
  CHECK(check("a; b; !y=pure(b,a)") == "'y' gets other values");
  CHECK(check("a; b; y=pure(a,b)") == "'y' is no longer kept");
  CHECK(check("a; b; !y=pure(a,b); fresh=effect(b)") == "the ordinary for 'b' now runs");
}

TEST_CASE("verify follows storage that is written, through identities and branches") {
  const std::string start = "a=pure(); i=identity(a); w=effect(*i)";
  CHECK(judged(start, "!y=pure(a,^w)", "s=send[1](a); r=recv[1](); !y=pure(r,^w)") ==
        "'y' may now read its variable before 'w'");
  CHECK(judged(start + "; !y=pure(r,^w)", "r=pure(i,^w)", "r=pure(i)") == "'r' may now read its variable before 'w'");
  CHECK(judged("a=pure(); !y=pure(a,^w)", "w=effect(*a)", "a'=pure(); w=effect(*a')") == "'a' now runs twice");
  CHECK(judged("v=variable(); !y=pure(v,^u)", "u=effect(~v)", "u=effect(*v)") == "'u' now writes what it only read");
}

TEST_CASE("one lost order is found among many that only a path keeps") {
  constexpr int triangles = 600;
  const auto effects = [](bool has_shortcuts, int broken) {
    return flowpass::make_graph<int>([=](auto& out) {
      for (int node = 0; node < 3 * triangles; ++node) out.node(node);
      for (int first = 0; first < 3 * triangles; first += 3) {
        if (has_shortcuts) out.control(first, first + 2);
        out.control(first, first + 1);
        if (first != 3 * broken) out.control(first + 1, first + 2);
      }
    });
  };
  CHECK(flowpass::verify(effects(true, -1), effects(false, -1)).value().exhaustive);
  for (const int broken : {0, 64, triangles / 2, triangles - 1})
    CHECK_FALSE(flowpass::verify(effects(true, broken), effects(false, broken)).value());
}
