#include "guards/machine_code.hpp"

#ifndef SYMSHAPE_MACHINE_CODE

symshape::runtime::MachineCode symshape::detail::assemble(const runtime::Program&) { return {}; }

#else

#include <sys/mman.h>
#include <unistd.h>

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <cstddef>
#include <cstring>
#include <utility>

namespace symshape::detail {
namespace {

using runtime::Instruction;
using runtime::Op;
using runtime::Register;

/// Keeps every displacement within 32 bits, and the code within a few megabytes.
constexpr std::size_t kMaxAssembledInputs = 1 << 16;
/// Upper bounds on the bytes for an instruction with its test, and for one comparison of a pattern.
constexpr std::size_t kBytesPerStep = 128;
constexpr std::size_t kBytesPerField = 32;

/// Where a span keeps its pointer, which the standard leaves open.
std::size_t span_data_offset() {
  static constexpr std::int64_t kElement = 0;
  const std::span<const std::int64_t> span(&kElement, 1);
  static_assert(sizeof span == 2 * sizeof(void*));
  const std::int64_t* first_word = nullptr;
  std::memcpy(&first_word, &span, sizeof(void*));
  return first_word == &kElement ? 0 : sizeof(void*);
}

/// Writes a `MachineCode::Function` for the System V convention. `rdi` holds the call, `rsi` the
/// registers, `r11` the constants, `r8` the tensors and `r9` the integers. An instruction finds its
/// operands in `rax` and `rdx`, and leaves its value in `rax`. The function calls nothing and uses
/// no stack, and its jumps are relative, so the bytes can be moved.
class Assembler : Xbyak::CodeGenerator {
 public:
  Assembler(const runtime::Program& program, std::span<std::uint8_t> buffer)
      : CodeGenerator(buffer.size(), buffer.data()), program_(program) {}

  std::span<const std::uint8_t> bytes() const { return {getCode(), getSize()}; }
  const std::vector<std::int64_t>& constants() const { return constants_; }

  /// The offset of the function's entry, or nothing if an instruction has no translation.
  std::optional<std::size_t> write() {
    choose_homes();
    rejected_ = leave_with(runtime::Outcome::rejected);
    inexact_ = leave_with(runtime::Outcome::inexact);
    while (getSize() % 16 != 0) int3();

    const std::size_t entry = getSize();
    dd(0xfa1e0ff3);  // `endbr64`, which older versions of Xbyak lack.
    mov(r11, rdx);
    mov(r8, qword[rdi + offsetof(Call, tensors) + span_data_offset()]);
    mov(r9, qword[rdi + offsetof(Call, ints) + span_data_offset()]);
    for (Register index = 0; index < program_.guard_code_size; ++index) {
      if (!compute(program_.code[index])) return std::nullopt;
      test_window(program_.code[index].window);
      mov(qword[rsi + std::size_t{index} * 8], rax);
      if (const Xbyak::Reg64* home = home_of(index)) mov(*home, rax);
      in_rax_ = index;
    }
    for (const runtime::Pattern& pattern : program_.patterns) match(pattern);
    leave_with(runtime::Outcome::accepted);
    return entry;
  }

 private:
  const void* leave_with(runtime::Outcome outcome) {
    const void* start = getCurr();
    mov(eax, static_cast<std::uint32_t>(outcome));
    ret();
    return start;
  }

  /// The values that are read most get a register of the processor, as reading back what was just
  /// stored is slow in code that has not run lately.
  void choose_homes() {
    std::vector<std::size_t> reads(program_.guard_code_size);
    for (const Instruction& i : std::span(program_.code).first(reads.size())) {
      if (reads_a(i.op)) ++reads[i.a];
      if (reads_b(i.op)) ++reads[i.b];
    }
    for (const Register expected : program_.expected) {
      if (expected != runtime::kNoRegister) ++reads[expected];
    }
    for (const Xbyak::Reg64* home : {&rdi, &r10, &r9}) {
      const auto most = std::max_element(reads.begin(), reads.end());
      if (most == reads.end() || *most == 0 || (home == &r9 && program_.arity.ints > 0)) return;
      homes_.emplace_back(most - reads.begin(), home);
      *most = 0;
    }
  }

  const Xbyak::Reg64* home_of(Register index) const {
    for (const auto& [held, home] : homes_) {
      if (held == index) return home;
    }
    return nullptr;
  }

  /// Where the value of register `index` can be read. It may be loaded into `spare`.
  const Xbyak::Reg64& value(Register index, const Xbyak::Reg64& spare) {
    if (const Xbyak::Reg64* home = home_of(index)) return *home;
    mov(spare, qword[rsi + std::size_t{index} * 8]);
    return spare;
  }

  void fetch(const Xbyak::Reg64& into, Register index) {
    const Xbyak::Reg64& from = value(index, into);
    if (&from != &into) mov(into, from);
  }

  Xbyak::RegExp field(std::size_t tensor, std::size_t offset) const {
    return r8 + (tensor * sizeof(TensorRecord) + offset);
  }
  Xbyak::Address list_field(std::size_t tensor, Op load) const {
    return qword[field(tensor, load == Op::load_size ? offsetof(TensorRecord, sizes)
                                                     : offsetof(TensorRecord, strides))];
  }
  Xbyak::Address offset_field(std::size_t tensor) const {
    return qword[field(tensor, offsetof(TensorRecord, storage_offset))];
  }
  Xbyak::Address header_field(std::size_t tensor) const {
    static_assert(offsetof(TensorRecord, tag) == offsetof(TensorRecord, rank) + 4);
    return qword[field(tensor, offsetof(TensorRecord, rank))];
  }

  Xbyak::Address constant(std::int64_t number) {
    constants_.push_back(number);
    return qword[r11 + (constants_.size() - 1) * 8];
  }

  const Xbyak::Reg64& in_rcx(std::int64_t value) {
    mov(rcx, static_cast<std::uint64_t>(value));
    return rcx;
  }

  void compare(const Xbyak::Operand& operand, std::int64_t number) {
    if (std::in_range<std::int32_t>(number)) {
      cmp(operand, static_cast<std::uint32_t>(number));
    } else {
      cmp(operand, in_rcx(number));
    }
  }

  bool compute(const Instruction& i) {
    if (reads_b(i.op)) i.b == in_rax_ ? mov(rdx, rax) : fetch(rdx, i.b);
    if (reads_a(i.op) && i.a != in_rax_) fetch(rax, i.a);
    return load(i) || arithmetic(i) || logic(i);
  }

  bool load(const Instruction& i) {
    switch (i.op) {
      case Op::load_size:
      case Op::load_stride:
        cmp(dword[field(i.a, offsetof(TensorRecord, rank))], i.b);
        jle(rejected_);
        mov(rax, list_field(i.a, i.op));
        mov(rax, qword[rax + std::size_t{i.b} * 8]);
        return true;
      case Op::load_offset:
        mov(rax, offset_field(i.a));
        return true;
      case Op::load_int:
        mov(rax, qword[r9 + std::size_t{i.a} * 8]);
        return true;
      case Op::constant:
        mov(rax, constant(i.k));
        return true;
      default:
        return false;
    }
  }

  bool arithmetic(const Instruction& i) {
    switch (i.op) {
      case Op::add_constant:
        add(rax, in_rcx(i.k));
        break;
      case Op::mul_constant:
        imul(rax, in_rcx(i.k));
        break;
      case Op::mul_add:
        imul(in_rcx(i.k), rdx);
        jo(inexact_);
        add(rax, rcx);
        break;
      case Op::mul:
        imul(rax, rdx);
        break;
      case Op::shift_right:
        sar(rax, static_cast<int>(i.k));
        return true;
      case Op::div_constant:
      case Op::mod_constant:
        in_rcx(i.k);
        divide(i.op == Op::mod_constant);
        return true;
      case Op::floordiv:
      case Op::mod:
        // A divisor below 1 is rare, and may trap.
        mov(rcx, rdx);
        test(rcx, rcx);
        jle(inexact_);
        divide(i.op == Op::mod);
        return true;
      default:
        return false;
    }
    jo(inexact_);
    return true;
  }

  /// Divides `rax` by a positive `rcx` as Python does. `idiv` rounds towards zero, so a negative
  /// remainder means that the quotient is one too large.
  void divide(bool wants_remainder) {
    cqo();
    idiv(rcx);
    if (wants_remainder) mov(rax, rdx);
    sar(rdx, 63);
    if (wants_remainder) and_(rdx, rcx);
    add(rax, rdx);
  }

  bool logic(const Instruction& i) {
    switch (i.op) {
      case Op::mask:
        and_(rax, in_rcx(i.k));
        return true;
      case Op::bit_and:
      case Op::logical_and:
        and_(rax, rdx);
        return true;
      case Op::bit_or:
      case Op::logical_or:
        or_(rax, rdx);
        return true;
      case Op::bit_xor:
        xor_(rax, rdx);
        return true;
      case Op::min:
      case Op::max:
        cmp(rax, rdx);
        i.op == Op::min ? cmovg(rax, rdx) : cmovl(rax, rdx);
        return true;
      case Op::at_least:
      case Op::equals:
      case Op::differs:
        compare(rax, i.k);
        i.op == Op::at_least ? setge(al) : (i.op == Op::equals ? sete(al) : setne(al));
        movzx(eax, al);
        return true;
      case Op::select:
        test(rax, rax);
        mov(rax, rdx);
        cmovz(rax, value(static_cast<Register>(i.k), rcx));
        return true;
      default:
        return false;
    }
  }

  void test_window(const runtime::Window& window) {
    if (window.width == 0) {
      cmp(rax, constant(window.min));
      jne(rejected_);
      return;
    }
    if (window.min != runtime::Window().min) {
      cmp(rax, constant(window.min));
      jl(rejected_);
    }
    if (window.max() != runtime::Window().max()) {
      cmp(rax, constant(window.max()));
      jg(rejected_);
    }
  }

  /// The header comes first: it has the rank, which makes the lists safe to read.
  void match(const runtime::Pattern& pattern) {
    compare(header_field(pattern.tensor), static_cast<std::int64_t>(pattern.header));
    jne(rejected_);
    for_each_field(program_, pattern, [&](Op load, std::size_t dim, Register expected) {
      if (load != Op::load_offset && dim == 0) mov(rdx, list_field(pattern.tensor, load));
      const Xbyak::Address found =
          load == Op::load_offset ? offset_field(pattern.tensor) : qword[rdx + dim * 8];
      cmp(value(expected, rax), found);
      jne(rejected_);
    });
  }

  const runtime::Program& program_;
  std::vector<std::int64_t> constants_;
  const void* rejected_ = nullptr;
  const void* inexact_ = nullptr;
  std::vector<std::pair<Register, const Xbyak::Reg64*> > homes_;
  Register in_rax_ = runtime::kNoRegister;
};

/// Copies the code to pages of its own, which are never writable and executable at once.
runtime::MachineCode map_executable(const Assembler& assembler, std::size_t entry) {
  const std::span<const std::uint8_t> bytes = assembler.bytes();
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (bytes.size() + page - 1) / page * page;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return {};
  std::shared_ptr<void> owner(pages, [size](void* mapped) { munmap(mapped, size); });
  std::memcpy(pages, bytes.data(), bytes.size());
  if (mprotect(pages, size, PROT_READ | PROT_EXEC) != 0) return {};
  char* start = static_cast<char*>(pages);
  return {reinterpret_cast<runtime::MachineCode::Function>(start + entry),
          assembler.constants(),
          {start, bytes.size()},
          std::move(owner)};
}

}  // namespace

runtime::MachineCode assemble(const runtime::Program& program) {
  const std::size_t fields = program.expected.size() + 2 * program.patterns.size();
  if (std::max({program.guard_code_size, fields, program.arity.tensors, program.arity.ints}) >
      kMaxAssembledInputs) {
    return {};
  }
  std::vector<std::uint8_t> buffer((program.guard_code_size + 1) * kBytesPerStep +
                                   fields * kBytesPerField);
  Assembler assembler(program, buffer);
  const std::optional<std::size_t> entry = assembler.write();
  if (!entry) return {};
  return map_executable(assembler, *entry);
}

}  // namespace symshape::detail

#endif
