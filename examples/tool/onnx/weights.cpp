#include "onnx/weights.hpp"

#include <charconv>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include <flowpass/adapters/onnx/types.hpp>

#include "system/failure.hpp"
#include "system/files.hpp"

namespace tool::onnx_files {
namespace {

namespace fs = std::filesystem;

/// Goes by reflection, so as to miss no place where a tensor can be.
std::vector<onnx::TensorProto*> external_tensors(onnx::ModelProto& model) {
  std::vector<onnx::TensorProto*> found;
  for (std::vector<google::protobuf::Message*> waiting{&model}; !waiting.empty();) {
    google::protobuf::Message* message = waiting.back();
    waiting.pop_back();
    auto* tensor = dynamic_cast<onnx::TensorProto*>(message);
    if (tensor != nullptr && tensor->data_location() == onnx::TensorProto::EXTERNAL) found.push_back(tensor);
    const auto& reflection = *message->GetReflection();
    std::vector<const google::protobuf::FieldDescriptor*> fields;
    reflection.ListFields(*message, &fields);
    for (const auto* field : fields) {
      if (field->message_type() == nullptr) continue;
      if (!field->is_repeated()) waiting.push_back(reflection.MutableMessage(message, field));
      for (int at = 0; field->is_repeated() && at < reflection.FieldSize(*message, field); ++at) {
        waiting.push_back(reflection.MutableRepeatedMessage(message, field, at));
      }
    }
  }
  return found;
}

fs::path resolved(const fs::path& path) { return fs::weakly_canonical(fs::absolute(path)); }
fs::path folder_of(const std::string& file) { return resolved(fs::absolute(file).parent_path()); }

bool is_inside(const fs::path& file, const fs::path& folder) {
  const fs::path way = file.lexically_relative(folder);
  return !way.empty() && *way.begin() != "..";
}

struct stored_bytes {
  fs::path file;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
};

std::uint64_t number_in(const onnx::StringStringEntryProto& entry, const std::string& weight) {
  std::uint64_t number = 0;
  const char* const end = entry.value().data() + entry.value().size();
  const auto [stop, error] = std::from_chars(entry.value().data(), end, number);
  if (error != std::errc{} || stop != end)
    throw failure("the {} of weight \"{}\" is not a number", entry.key(), weight);
  return number;
}

/// The bytes that a tensor's type and shape call for.
std::uint64_t own_length(const onnx::TensorProto& tensor) {
  const auto bytes = flowpass::onnx_adapter::stored_size(tensor);
  if (!bytes) throw failure("weight \"{}\" has no valid shape", shortened(tensor.name()));
  return *bytes;
}

stored_bytes locate(const onnx::TensorProto& tensor, const std::string& source) {
  const std::string weight = shortened(tensor.name());
  std::string location;
  std::uint64_t offset = 0;
  std::uint64_t length = 0;
  for (const auto& entry : tensor.external_data()) {
    if (entry.key() == "location") location = entry.value();
    if (entry.key() == "offset") offset = number_in(entry, weight);
    if (entry.key() == "length") length = number_in(entry, weight);
  }
  if (length == 0) length = own_length(tensor);  // Other weights may follow it in the file.
  const auto refusal = [&](const char* why) {
    return failure(R"(weight "{}" is in "{}", which {})", weight, shortened(location), why);
  };
  if (source == standard_stream) throw refusal("cannot be found from standard input");
  const fs::path file = resolved(folder_of(source) / location);
  // A download cache links a model and its weights into one other folder.
  if (!is_inside(file, folder_of(source)) && !is_inside(file, resolved(source).parent_path())) {
    throw refusal("is outside the model's folder");
  }
  if (!fs::is_regular_file(file)) throw refusal("is missing");
  const std::uint64_t size = fs::file_size(file);
  if (offset > size || length > size - offset) throw refusal("is too short");
  return {.file = file, .offset = offset, .length = length};
}

void load(const stored_bytes& from, onnx::TensorProto& tensor) {
  std::ifstream in(from.file, std::ios::binary);
  std::string& bytes = *tensor.mutable_raw_data();
  bytes.resize(from.length);
  in.seekg(static_cast<std::streamoff>(from.offset)).read(bytes.data(), static_cast<std::streamsize>(from.length));
  if (!in) throw failure("cannot read {}", from.file.string());
  tensor.clear_external_data();
  tensor.clear_data_location();
}

void refuse_if_too_large(std::uint64_t size, const std::string& destination) {
  if (size <= max_model_bytes) return;
  throw failure("{} would be over 2 GiB; write a model with external weights to a file", destination);
}

void load_all(onnx::ModelProto& model, const std::string& source, const std::string& destination) {
  const std::vector<onnx::TensorProto*> tensors = external_tensors(model);
  std::uint64_t size = model.ByteSizeLong();
  for (const onnx::TensorProto* tensor : tensors) size += locate(*tensor, source).length;
  refuse_if_too_large(size, destination);
  for (onnx::TensorProto* tensor : tensors) load(locate(*tensor, source), *tensor);
}

void refer_to(const stored_bytes& place, onnx::TensorProto& tensor) {
  tensor.clear_external_data();
  for (const auto& [key, text] :
       {std::pair("location", place.file.string()), std::pair("offset", std::to_string(place.offset)),
        std::pair("length", std::to_string(place.length))}) {
    onnx::StringStringEntryProto& entry = *tensor.add_external_data();
    entry.set_key(key);
    entry.set_value(text);
  }
}

/// Makes the model refer to a new file at `path`, which has each of its external weights once.
output_file gather_weights(onnx::ModelProto& model, const std::string& source, const fs::path& path) {
  output_file made{.path = path, .contents = {}};
  std::map<std::tuple<fs::path, std::uint64_t, std::uint64_t>, std::uint64_t> offsets;
  std::uint64_t size = 0;
  for (onnx::TensorProto* tensor : external_tensors(model)) {
    const stored_bytes from = locate(*tensor, source);
    const std::uint64_t alignment = from.length >> 20U == 0 ? 64 : 65536;  // A large weight can be mapped.
    const std::uint64_t padding = (alignment - size % alignment) % alignment;
    const auto [place, is_new] = offsets.try_emplace({from.file, from.offset, from.length}, size + padding);
    if (is_new) {
      made.excerpts.push_back(
          {.path = from.file, .offset = from.offset, .length = from.length, .zeros_before = padding});
      size += padding + from.length;
    }
    refer_to({.file = path.filename(), .offset = place->second, .length = from.length}, *tensor);
  }
  return made;
}

bool is_stream(const std::string& destination) {
  return is_standard_output(destination) || (fs::exists(destination) && !fs::is_regular_file(destination));
}

}  // namespace

std::vector<std::string> weight_files(onnx::ModelProto& model, const std::string& source) {
  const fs::path folder = fs::path(source).parent_path();
  std::set<std::string> files;
  for (const onnx::TensorProto* tensor : external_tensors(model)) {
    for (const auto& entry : tensor->external_data()) {
      if (entry.key() == "location") files.insert(folder / entry.value());
    }
  }
  return {files.begin(), files.end()};
}

void load_shape_constants(onnx::ModelProto& model, const std::string& source) {
  for (onnx::TensorProto* tensor : external_tensors(model)) {
    const bool is_integer =
        tensor->data_type() == onnx::TensorProto::INT64 || tensor->data_type() == onnx::TensorProto::BOOL;
    if (!is_integer || tensor->dims_size() > 1) continue;
    try {
      if (const stored_bytes from = locate(*tensor, source); from.length <= 256) load(from, *tensor);
    } catch (const failure&) {
      continue;  // A model can be timed without its weights. Writing it reports what is wrong with them.
    }
  }
}

std::vector<output_file> files_of(onnx::ModelProto model, const std::string& source, const std::string& destination) {
  std::vector<output_file> files{{.path = destination, .contents = {}}};
  if (is_stream(destination)) {
    load_all(model, source, destination);
  } else if (folder_of(source) == resolved(destination).parent_path()) {
    for (const onnx::TensorProto* tensor : external_tensors(model)) locate(*tensor, source);
  } else {
    const std::string file = fs::is_symlink(destination) ? resolved(destination).string() : destination;
    output_file weights = gather_weights(model, source, file + weights_suffix);
    if (!weights.excerpts.empty()) files.push_back(std::move(weights));
  }
  refuse_if_too_large(model.ByteSizeLong(), destination);
  files[0].contents = model.SerializeAsString();
  return files;
}

}  // namespace tool::onnx_files
