#pragma once

#include <symshape/frontend/host.hpp>
#include <unordered_map>

namespace symshape::frontend {

/// Which numbers of a tensor have been seen to change.
struct Changes {
  std::vector<bool> sizes;
  std::vector<bool> strides;
};

/// What the compilations of one function have seen at each source. A number is unseen, one value,
/// or dynamic, and only moves that way.
class History {
 public:
  /// Notes `number`, and says whether the source is dynamic now.
  bool see(const Source& source, const Value& number);
  Changes see(const Source& source, const TensorMetadata& tensor);

 private:
  /// A stride is dynamic once it has lost both its value and all its relations.
  struct Stride {
    std::optional<std::int64_t> value;
    /// The dimensions whose size times stride it has always been.
    std::vector<std::size_t> spans;
  };
  struct Shape {
    std::vector<std::optional<std::int64_t>> sizes;
    std::vector<Stride> strides;
  };

  std::unordered_map<Source, std::optional<std::string>> numbers_;
  std::unordered_map<Source, Shape> shapes_;
};

}  // namespace symshape::frontend
