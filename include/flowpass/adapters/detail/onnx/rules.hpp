#pragma once

#include <initializer_list>
#include <string>
#include <unordered_map>

#include <flowpass/adapters/detail/onnx/attention_rules.hpp>
#include <flowpass/adapters/detail/onnx/layout_rules.hpp>
#include <flowpass/adapters/detail/onnx/product_rules.hpp>
#include <flowpass/adapters/detail/onnx/window_rules.hpp>

namespace flowpass::onnx_adapter::detail {

using shape_rule = tensors (*)(const call&);

/// The operators that ONNX 1.12 does not know, knows only in an older form, infers wrongly, or cannot infer from sizes
/// that are partly known. The rest are left to the installed ONNX.
inline std::unordered_map<std::string, shape_rule> list_shape_rules() {
  std::unordered_map<std::string, shape_rule> table;
  const auto add = [&](shape_rule rule, std::initializer_list<const char*> keys) {
    for (const char* key : keys) table[key] = rule;
  };
  add(rules::same, {"ai.onnx.ml:Binarizer", "BitwiseNot", "CumProd", "Gelu", "GroupNormalization",
                    "MeanVarianceNormalization", "Mish", "RotaryEmbedding", "Swish", "TensorScatter"});
  add(rules::same,
      {"ms.BiasAdd", "ms.BiasGelu", "ms.BiasSoftmax", "ms.FastGelu", "ms.Gelu", "ms.GroupNorm", "ms.QLinearLeakyRelu",
       "ms.QLinearSigmoid", "ms.QLinearSoftmax", "ms.QuickGelu", "ms.RotaryEmbedding"});
  add(rules::combine, {"Add", "BitwiseAnd", "BitwiseOr", "BitwiseXor", "Div", "Max", "Min", "Mod", "Mul", "Pow",
                       "StringConcat", "Sub"});
  add(rules::compare, {"And", "Equal", "Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Or"});
  add(rules::reduce, {"ReduceL1", "ReduceL2", "ReduceLogSum", "ReduceLogSumExp", "ReduceMax", "ReduceMean", "ReduceMin",
                      "ReduceProd", "ReduceSum", "ReduceSumSquare"});
  add(rules::where, {"Where"});
  add(rules::test, {"RegexFullMatch"});
  add(rules::cast, {"BitCast", "Cast"});
  add(rules::cast_like, {"CastLike"});
  add(rules::quantize, {"QuantizeLinear", "ms.QuantizeLinear"});
  add(rules::dequantize, {"DequantizeLinear", "ms.DequantizeLinear"});
  add(rules::quantize_dynamically, {"DynamicQuantizeLinear"});
  add(rules::combine_quantized, {"ms.QLinearAdd", "ms.QLinearMul"});
  add(rules::concat_quantized, {"ms.QLinearConcat"});
  add(rules::gather_quantized, {"ms.GatherBlockQuantized"});
  add(rules::non_zero, {"NonZero"});
  add(rules::constant_of_shape, {"ConstantOfShape"});
  add(rules::one_hot, {"OneHot"});
  add(rules::range, {"Range"});
  add(rules::reshape, {"Reshape"});
  add(rules::squeeze, {"Squeeze"});
  add(rules::expand, {"Expand"});
  add(rules::tile, {"Tile"});
  add(rules::slice, {"Slice"});
  add(rules::split, {"Split"});
  add(rules::pad, {"Pad"});
  add(rules::center_crop_pad, {"CenterCropPad"});
  add(rules::rms_normalization, {"RMSNormalization", "SimplifiedLayerNormalization"});
  add(rules::skip_normalization, {"ms.SkipLayerNormalization", "ms.SkipSimplifiedLayerNormalization"});
  add(rules::skip_group_normalization, {"ms.SkipGroupNorm"});
  add(rules::embed_normalization, {"ms.EmbedLayerNormalization"});
  add(rules::halve_last, {"ms.BiasSplitGelu"});
  add(rules::pool, {"AveragePool", "LpPool", "MaxPool", "ms.QLinearAveragePool"});
  add(rules::global_pool, {"ms.QLinearGlobalAveragePool"});
  add(rules::convolution, {"DeformConv", "ms.FusedConv"});
  add(rules::transposed_convolution, {"ConvTranspose"});
  add(rules::resize, {"Resize"});
  add(rules::grid_sample, {"GridSample", "ms.GridSample"});
  add(rules::affine_grid, {"AffineGrid"});
  add(rules::columns_to_image, {"Col2Im"});
  add(rules::stft, {"STFT"});
  add(rules::dft, {"DFT"});
  add(rules::product,
      {"Gemm", "MatMul", "ms.DynamicQuantizeMatMul", "ms.FusedGemm", "ms.FusedMatMul", "ms.GemmFastGelu"});
  add(rules::product_to_float, {"ms.MatMulIntegerToFloat"});
  add(rules::quantized_gemm, {"ms.QGemm"});
  add(rules::packed_product, {"ms.MatMulBnb4", "ms.MatMulNBits"});
  add(rules::einsum, {"Einsum"});
  add(rules::attention,
      {"Attention", "ms.Attention", "ms.GroupQueryAttention", "ms.MultiHeadAttention", "ms.QAttention"});
  return table;
}

/// Null if there is none.
inline shape_rule shape_rule_for(const onnx::NodeProto& node) {
  static const auto table = list_shape_rules();
  const auto found = table.find(key_of(node));
  return found == table.end() ? nullptr : found->second;
}

}  // namespace flowpass::onnx_adapter::detail
