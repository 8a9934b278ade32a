#pragma once

#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <new>
#include <type_traits>

namespace symshape {

/// A vector that allocates nothing up to the rank of a common tensor. It stands in for Boost's
/// `small_vector`, which public headers may not show.
template <class T>
class InlineVector {
  static_assert(std::is_trivially_copyable_v<T>);

 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  InlineVector() {}
  explicit InlineVector(std::size_t count, T fill = T()) { resize(count, fill); }
  InlineVector(std::initializer_list<T> items) { append(items.begin(), items.end()); }
  template <class Iterator>
    requires requires(Iterator it) { T(*it); }
  InlineVector(Iterator first, Iterator last) {
    append(first, last);
  }
  InlineVector(const InlineVector& other) { copy(other); }
  InlineVector(InlineVector&& other) noexcept { take(other); }
  InlineVector& operator=(const InlineVector& other) {
    if (this != &other) copy(other);
    return *this;
  }
  InlineVector& operator=(InlineVector&& other) noexcept {
    if (this != &other) {
      release();
      take(other);
    }
    return *this;
  }
  ~InlineVector() { release(); }

  std::size_t size() const { return size_; }
  /// The size, signed as dimensions are.
  std::int64_t ssize() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  const T* begin() const { return data_; }
  T* end() { return data_ + size_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  /// A copy of the items from `first` up to `last`.
  InlineVector slice(std::size_t first, std::size_t last) const {
    return InlineVector(data_ + first, data_ + last);
  }

  void push_back(T item) {
    reserve(size_ + 1);
    new (data_ + size_++) T(item);
  }
  void pop_back() { --size_; }
  void clear() { size_ = 0; }
  void resize(std::size_t count, T fill = T()) {
    reserve(count);
    while (size_ < count) new (data_ + size_++) T(fill);
    size_ = static_cast<std::uint32_t>(count);
  }
  template <class Iterator>
  void append(Iterator first, Iterator last) {
    for (; first != last; ++first) push_back(T(*first));
  }
  void append(const InlineVector& other) {
    reserve(size_ + other.size_);
    append(other.begin(), other.end());
  }
  void insert_at(std::size_t index, T item) {
    push_back(item);
    for (std::size_t i = size_ - 1; i > index; --i) data_[i] = data_[i - 1];
    data_[index] = item;
  }
  void erase_at(std::size_t index) {
    for (std::size_t i = index + 1; i < size_; ++i) data_[i - 1] = data_[i];
    --size_;
  }
  void reserve(std::size_t count) {
    if (count > capacity_) grow(2 * count);
  }

 private:
  static constexpr std::uint32_t kInline = 5;

  T* local() { return reinterpret_cast<T*>(local_); }
  void release() {
    if (data_ != local()) ::operator delete(data_);
    data_ = local();
    capacity_ = kInline;
  }
  [[gnu::noinline]] void grow(std::size_t capacity) {
    T* grown = static_cast<T*>(::operator new(capacity * sizeof(T)));
    std::memcpy(static_cast<void*>(grown), data_, size_ * sizeof(T));
    release();
    data_ = grown;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  void copy(const InlineVector& other) {
    reserve(other.size_);
    std::memcpy(static_cast<void*>(data_), other.data_, other.size_ * sizeof(T));
    size_ = other.size_;
  }
  void take(InlineVector& other) {
    if (other.data_ == other.local()) {
      std::memcpy(local_, other.local_, other.size_ * sizeof(T));
    } else {
      data_ = other.data_;
      capacity_ = other.capacity_;
      other.data_ = other.local();
      other.capacity_ = kInline;
    }
    size_ = other.size_;
    other.size_ = 0;
  }

  T* data_ = local();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = kInline;
  alignas(T) std::byte local_[kInline * sizeof(T)];
};

}  // namespace symshape
