#pragma once

#include <protozero/pbf_reader.hpp>
#include <string_view>

#include "import/onnx/fields.hpp"
#include "import/onnx/model.hpp"

namespace symshape::onnx {

/// Reads the fields of one message. protozero only asserts that a field has the wire type that it
/// is read as, and this refuses the file instead.
class Message {
 public:
  explicit Message(std::string_view bytes) : reader_(bytes.data(), bytes.size()) {}

  /// Steps to the next field, past the last if that was not read.
  bool next() {
    if (unread_) reader_.skip();
    unread_ = reader_.next();
    return unread_;
  }
  field::Number number() const { return reader_.tag(); }
  /// Where the next field starts, once this one has been read or skipped.
  const char* position() const { return reader_.data().data(); }
  void skip() {
    unread_ = false;
    reader_.skip();
  }

  std::string_view bytes() {
    const protozero::data_view view = take(protozero::pbf_wire_type::length_delimited).get_view();
    return {view.data(), view.size()};
  }
  std::int64_t integer() { return take(protozero::pbf_wire_type::varint).get_int64(); }
  float real() { return take(protozero::pbf_wire_type::fixed32).get_float(); }

  /// These call `visit` on each number of a repeated field, packed or not.
  template <class Visit>
  void integers(Visit visit) {
    if (!is_packed()) return visit(integer());
    for (const std::int64_t item : take(reader_.wire_type()).get_packed_int64()) visit(item);
  }
  template <class Visit>
  void floats(Visit visit) {
    if (!is_packed()) return visit(real());
    for (const float item : take(reader_.wire_type()).get_packed_float()) visit(item);
  }
  template <class Visit>
  void doubles(Visit visit) {
    if (!is_packed()) return visit(take(protozero::pbf_wire_type::fixed64).get_double());
    for (const double item : take(reader_.wire_type()).get_packed_double()) visit(item);
  }

 private:
  bool is_packed() const {
    return reader_.wire_type() == protozero::pbf_wire_type::length_delimited;
  }
  protozero::pbf_reader& take(protozero::pbf_wire_type type) {
    if (reader_.wire_type() != type) throw protozero::unknown_pbf_wire_type_exception();
    unread_ = false;
    return reader_;
  }

  protozero::pbf_reader reader_;
  bool unread_ = false;
};

/// Runs `read`, and words protozero's errors.
template <class Read>
auto decoding(Read read) {
  try {
    return read();
  } catch (const protozero::end_of_buffer_exception&) {
    refuse_file("the ONNX file is cut short or damaged");
  } catch (const protozero::exception&) {
    refuse_file("the file starts like an ONNX model, but is damaged or of another format");
  }
}

}  // namespace symshape::onnx
