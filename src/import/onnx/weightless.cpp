#include "import/onnx/weightless.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>
#include <symshape/error.hpp>

#include "import/onnx/message.hpp"

namespace symshape::onnx {
namespace {

/// A field up to this size is kept whole. The elements of any tensor that matter fit in it.
constexpr std::uint64_t kSmallField = 1024;
constexpr std::size_t kMaxStructure = std::size_t{256} << 20;

/// The messages that can hold weights, and what to do with any other large field.
enum class Part : std::uint8_t {
  model,
  function,
  graph,
  node,
  attribute,
  sparse,
  tensor,
  kept,
  dropped
};

Part part_at(Part outer, field::Number number) {
  namespace is = field;
  switch (outer) {
    case Part::model:
      if (number == is::model::graph) return Part::graph;
      if (number == is::model::functions) return Part::function;
      return number == is::model::opset_import ? Part::kept : Part::dropped;
    case Part::function:
      return number == is::function::node ? Part::node : Part::kept;
    case Part::graph:
      if (number == is::graph::node) return Part::node;
      if (number == is::graph::initializer) return Part::tensor;
      return number == is::graph::sparse_initializer ? Part::sparse : Part::kept;
    case Part::node:
      return number == is::node::attribute ? Part::attribute : Part::kept;
    case Part::attribute:
      if (number == is::attribute::t) return Part::tensor;
      if (number == is::attribute::g) return Part::graph;
      return number == is::attribute::sparse_tensor ? Part::sparse : Part::kept;
    case Part::sparse:
      return number == is::sparse_tensor::dims ? Part::kept : Part::tensor;
    default:
      return number == is::tensor::name || number == is::tensor::dims ? Part::kept : Part::dropped;
  }
}

/// protozero reads only what is in memory, so this walks the large messages itself.
class WeightSkipper {
 public:
  explicit WeightSkipper(io::Input& input) : input_(input) {}

  /// Copies the fields of a message that ends at `end`, or of the whole file.
  void copy(Part part, std::uint64_t end, std::string& out, int depth) {
    if (depth > 3 * kMaxNesting + 5) {
      throw Error(ErrorKind::limit,
                  "subgraphs are nested deeper than " + std::to_string(kMaxNesting));
    }
    while (part == Part::model ? fill() : position_ < end) {
      const std::uint64_t key = varint();
      const auto wire_type = static_cast<protozero::pbf_wire_type>(key & 7);
      if (key >> 3 == 0 || key >> 32 != 0) throw protozero::invalid_tag_exception();
      if (wire_type == protozero::pbf_wire_type::length_delimited) {
        copy_sized(part, key, end, out, depth);
        continue;
      }
      protozero::add_varint_to_buffer(&out, key);
      if (wire_type == protozero::pbf_wire_type::varint) {
        protozero::add_varint_to_buffer(&out, varint());
        count_kept(2);
      } else if (wire_type == protozero::pbf_wire_type::fixed32 ||
                 wire_type == protozero::pbf_wire_type::fixed64) {
        append(wire_type == protozero::pbf_wire_type::fixed32 ? 4 : 8, out);
      } else {
        throw protozero::unknown_pbf_wire_type_exception();
      }
    }
    if (position_ > end) throw protozero::invalid_length_exception();
  }

 private:
  void copy_sized(Part outer, std::uint64_t key, std::uint64_t end, std::string& out, int depth) {
    const std::uint64_t size = varint();
    if (position_ > end || size > end - position_) throw protozero::invalid_length_exception();
    const auto number = static_cast<field::Number>(key >> 3);
    const bool is_text = outer == Part::tensor && number == field::tensor::string_data;
    const Part part = size <= kSmallField && !is_text ? Part::kept : part_at(outer, number);
    if (part == Part::dropped) return skip(size);
    protozero::add_varint_to_buffer(&out, key);
    count_kept(2);
    if (part == Part::kept) {
      protozero::add_varint_to_buffer(&out, size);
      return append(size, out);
    }
    std::string inner;
    copy(part, position_ + size, inner, depth + 1);
    protozero::add_varint_to_buffer(&out, inner.size());
    out += inner;
  }

  /// Whether there is a byte to read.
  bool fill() {
    if (window_.empty())
      window_ = {buffer_.data(), input_.read_bytes(buffer_.data(), buffer_.size())};
    return !window_.empty();
  }

  std::string_view take(std::uint64_t most) {
    if (!fill()) throw protozero::end_of_buffer_exception();
    const std::string_view taken = window_.substr(0, most);
    window_.remove_prefix(taken.size());
    position_ += taken.size();
    return taken;
  }

  std::uint64_t varint() {
    std::array<char, protozero::max_varint_length> bytes{};
    for (char& byte : bytes) {
      byte = take(1)[0];
      if ((byte & 0x80) == 0) break;
    }
    const char* first = bytes.data();
    return protozero::decode_varint(&first, bytes.data() + bytes.size());
  }

  void count_kept(std::uint64_t size) {
    kept_ += std::min<std::uint64_t>(size, kMaxStructure + 1);
    if (kept_ > kMaxStructure)
      throw Error(ErrorKind::limit, "without its weights, the model is still over 256 MB");
  }

  void append(std::uint64_t size, std::string& out) {
    count_kept(size);
    for (const std::uint64_t end = position_ + size; position_ < end;) out += take(end - position_);
  }

  void skip(std::uint64_t size) {
    const std::uint64_t buffered = std::min<std::uint64_t>(size, window_.size());
    window_.remove_prefix(buffered);
    if (size > buffered && !input_.skip_bytes(size - buffered))
      throw protozero::end_of_buffer_exception();
    position_ += size;
  }

  io::Input& input_;
  std::array<char, 8192> buffer_;
  std::string_view window_;
  std::uint64_t position_ = 0;
  std::uint64_t kept_ = 0;
};

}  // namespace

std::string without_weights(io::Input& input) {
  std::string model;
  decoding([&] {
    WeightSkipper(input).copy(Part::model, std::numeric_limits<std::int64_t>::max(), model, 0);
  });
  return model;
}

}  // namespace symshape::onnx
