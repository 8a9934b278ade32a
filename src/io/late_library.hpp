#pragma once

namespace symshape::io {

/// A shared library that is loaded when it is first needed, and then stays. Loading a large one
/// takes longer than most commands do.
class LateLibrary {
 public:
  /// Both throw `unsupported`, with the loader's message.
  explicit LateLibrary(const char* soname);
  template <class Function>
  Function* find(const char* name) const {
    return reinterpret_cast<Function*>(address_of(name));
  }

 private:
  void* address_of(const char* name) const;

  void* handle_;
};

}  // namespace symshape::io

/// Declares a member that holds the function `name` of the `LateLibrary` called `library`.
#define SYMSHAPE_LATE_FUNCTION(name) decltype(::name)* name = library.find<decltype(::name)>(#name)
