#pragma once

#include <cstdint>
#include <string>

#include <flowpass/analysis/roofline.hpp>

#include "graphs.hpp"

namespace test {

inline constexpr flowpass::roofline rates{.operations_per_second = 1e9, .bytes_per_second = 1e9};

inline constexpr std::int64_t product_time = 2000 + 1200;  // The operations and the bytes of a 10 by 10 MatMul.

inline std::string integer(int value) {
  return an_int + with("value", absl::StrCat("tensor { dtype: DT_INT32 tensor_shape {} int_val: ", value, " }"));
}

inline const std::string float_to_float = type_list("Tin", "DT_FLOAT") + type_list("Tout", "DT_FLOAT");

inline NodeDef branch(const std::string& taken, const std::string& other) {
  return node("b If p a", float_to_float + with("Tcond", "type: DT_BOOL") + calling("then_branch", taken) +
                              calling("else_branch", other));
}

inline const std::string counted_loop =
    type_list("T", "DT_INT32, DT_INT32, DT_FLOAT") + calling("cond", "below") + calling("body", "step");

/// `caller` is node 0. It may read the matrix `a`, the variable `v` of that shape, and some scalars.
inline GraphDef graph_with(const NodeDef& caller) {
  const std::string matrix = of_float + with("shape", "shape { dim { size: 10 } dim { size: 10 } }");
  GraphDef def = graph_of({caller, node("a Placeholder", matrix), node("v VarHandleOp", matrix),
                           node("p Placeholder", with("dtype", "type: DT_BOOL")), node("n Placeholder", an_int),
                           node("one Const", integer(1)), node("ten Const", integer(10))});
  const std::string unary = takes("x") + gives("y");
  define(def, "square", unary, {node("m MatMul x x", floats)}, {"m:product:0"});
  define(def, "fourth", unary, {node("b square x"), node("c square b:y:0")}, {"c:y:0"});
  define(def, "weigh", takes("w", "DT_RESOURCE") + gives("y"),
         {node("r ReadVariableOp w", of_float), node("b square r:value:0")}, {"b:y:0"});
  define(def, "strange", unary, {node("u Mystery x")}, {"u:y:0"});
  const std::string again =
      type_list("Tin", "DT_FLOAT") + type_list("Tout", "DT_FLOAT") + with("Tcond", "type: DT_FLOAT");
  define(def, "endless", unary,
         {node("b If x x", again + calling("then_branch", "endless") + calling("else_branch", "square"))},
         {"b:output:0"});
  const std::string state = takes("i", "DT_INT32") + takes("end", "DT_INT32") + takes("x");
  define(def, "below", state + gives("yes", "DT_BOOL"), {node("less Less i end", ints)}, {"less:z:0"});
  define(def, "step", state + gives("next", "DT_INT32") + gives("same", "DT_INT32") + gives("y"),
         {node("two Const", integer(2)), node("sum AddV2 i two:output:0", ints), node("m MatMul x x", floats)},
         {"sum:z:0", "end", "m:product:0"});
  return def;
}

}  // namespace test
