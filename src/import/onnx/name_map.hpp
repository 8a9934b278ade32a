#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <string_view>

namespace symshape::onnx {

template <class Item>
using NameMap = boost::unordered_flat_map<std::string_view, Item, std::hash<std::string_view>>;

}  // namespace symshape::onnx
