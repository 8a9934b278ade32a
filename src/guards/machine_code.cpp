#include "guards/machine_code.hpp"

#ifndef SYMSHAPE_MACHINE_CODE

symshape::runtime::MachineCode symshape::detail::assemble(const runtime::Program&) { return {}; }

#else

#include <sys/mman.h>
#include <unistd.h>

#define XBYAK_NO_OP_NAMES
#include <xbyak/xbyak.h>

#include <algorithm>
#include <bit>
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
/// The registers of a whole check lie on the stack, within one page.
constexpr std::size_t kMaxStackRegisters = 500;
/// What a function that calls nothing may use below the stack pointer.
constexpr std::size_t kRedZone = 128;

/// Where a span keeps its pointer, which the standard leaves open.
std::size_t span_data_offset() {
  static constexpr std::int64_t kElement = 0;
  const std::span<const std::int64_t> span(&kElement, 1);
  static_assert(sizeof span == 2 * sizeof(void*));
  const std::int64_t* first_word = nullptr;
  std::memcpy(&first_word, &span, sizeof(void*));
  return first_word == &kElement ? 0 : sizeof(void*);
}

/// Which function of a `MachineCode` is written.
enum class Entry : std::uint8_t { shared, whole };

/// Writes one for the System V convention. `rdi` holds the call, `r8` the tensors and `r9` the
/// integers. The shared function has the registers in `rsi` and the constants in `r11`. An
/// instruction finds its operands in `rax` and `rdx`, and leaves its value in `rax`. The function
/// calls nothing, and its own jumps are relative, so the bytes can be moved.
class Assembler : Xbyak::CodeGenerator {
 public:
  Assembler(const runtime::Program& program, Entry entry, std::span<std::uint8_t> buffer)
      : CodeGenerator(buffer.size(), buffer.data()),
        program_(program),
        is_whole_(entry == Entry::whole),
        reads_(program.guard_code_size) {
    const std::size_t bytes = 8 * program.guard_code_size;
    if (is_whole_ && bytes > kRedZone) frame_ = static_cast<std::uint32_t>(bytes);
  }

  std::size_t size() const { return getSize(); }
  const std::vector<std::int64_t>& constants() const { return constants_; }

  /// The offset of the function's entry, or nothing if an instruction has no translation.
  std::optional<std::size_t> write() {
    count_reads();
    choose_homes();
    rejected_ = leave_with(runtime::Outcome::rejected);
    inexact_ = is_whole_ ? leave_to_general() : leave_with(runtime::Outcome::inexact);
    while (getSize() % 16 != 0) int3();

    const std::size_t entry = getSize();
    enter();
    for (Register index = 0; index < program_.guard_code_size; ++index) {
      const Instruction& instruction = program_.code[index];
      if (is_immediate(index) && instruction.window.holds(instruction.k)) continue;
      if (!compute(instruction)) return std::nullopt;
      test_window(instruction.window);
      const Xbyak::Reg64* home = home_of(index);
      if (!is_whole_ || (home == nullptr && reads_[index] > 0)) mov(slot(index), rax);
      if (home != nullptr) mov(*home, rax);
      in_rax_ = index;
    }
    for (const runtime::Pattern& pattern : program_.patterns) match(pattern);
    leave_with(runtime::Outcome::accepted);
    return entry;
  }

 private:
  void enter() {
    dd(0xfa1e0ff3);  // `endbr64`, which older versions of Xbyak lack.
    if (frame_ != 0) sub(rsp, frame_);
    if (!is_whole_) mov(r11, rdx);
    load_span(r8, offsetof(Call, tensors), program_.arity.tensors);
    load_span(r9, offsetof(Call, ints), program_.arity.ints);
  }

  void load_span(const Xbyak::Reg64& into, std::size_t offset, std::size_t least_size) {
    if (least_size == 0) return;
    mov(into, qword[rdi + offset + span_data_offset()]);
    if (!is_whole_) return;
    cmp(qword[rdi + offset + (sizeof(void*) - span_data_offset())],
        static_cast<std::uint32_t>(least_size));
    jb(rejected_);
  }

  const void* leave_with(runtime::Outcome outcome) {
    static_assert(runtime::Outcome::rejected == runtime::Outcome{false} &&
                  runtime::Outcome::accepted == runtime::Outcome{true});
    const void* start = getCurr();
    if (frame_ != 0) add(rsp, frame_);
    mov(eax, static_cast<std::uint32_t>(outcome));
    ret();
    return start;
  }

  /// `rdi` and `rsi` still hold the arguments.
  const void* leave_to_general() {
    const void* start = getCurr();
    if (frame_ != 0) add(rsp, frame_);
    mov(rax, reinterpret_cast<std::uintptr_t>(&runtime::accepts_in_general));
    jmp(rax);
    return start;
  }

  Xbyak::Address slot(Register index) const {
    const std::size_t offset = std::size_t{index} * 8;
    return qword[is_whole_ ? rsp + offset - (frame_ == 0 ? kRedZone : 0) : rsi + offset];
  }

  /// Whether a register is a constant that its readers hold themselves.
  bool is_immediate(Register index) const {
    return is_whole_ && program_.code[index].op == Op::constant;
  }

  void count_reads() {
    for (const Instruction& i : std::span(program_.code).first(reads_.size())) {
      if (reads_a(i.op)) ++reads_[i.a];
      if (reads_b(i.op)) ++reads_[i.b];
      if (i.op == Op::select) ++reads_[static_cast<Register>(i.k)];
    }
    for (const runtime::Pattern& pattern : program_.patterns) {
      for_each_field(program_, pattern, [&](Op, std::size_t, Register expected) {
        if (expected != runtime::kNoRegister) ++reads_[expected];
      });
    }
  }

  /// The values that are read most get a register of the processor, as reading back what was just
  /// stored is slow in code that has not run lately.
  void choose_homes() {
    std::vector<std::size_t> reads = reads_;
    for (Register index = 0; index < reads.size(); ++index) {
      if (is_immediate(index)) reads[index] = 0;
    }
    for (const Xbyak::Reg64* home : {is_whole_ ? &r11 : &rdi, &r10, &r9}) {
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
    if (is_immediate(index)) {
      mov(spare, static_cast<std::uint64_t>(program_.code[index].k));
    } else {
      mov(spare, slot(index));
    }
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

  /// In the shared function the number is data.
  Xbyak::Address shared_constant(std::int64_t number) {
    constants_.push_back(number);
    return qword[r11 + (constants_.size() - 1) * 8];
  }

  void compare_with_bound(std::int64_t bound) {
    is_whole_ ? compare(rax, bound) : cmp(rax, shared_constant(bound));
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
        is_whole_ ? mov(rax, static_cast<std::uint64_t>(i.k)) : mov(rax, shared_constant(i.k));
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
        divide_by(i.k, i.op == Op::mod_constant);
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

  /// Multiplies by the reciprocal, as Granlund and Montgomery do for 63 bits. For a negative `n`,
  /// `n // d` is `~(~n // d)`.
  void divide_by(std::int64_t divisor, bool wants_remainder) {
    if (divisor == 1) {
      if (wants_remainder) xor_(eax, eax);
      return;
    }
    const int bits = static_cast<int>(std::bit_width(static_cast<std::uint64_t>(divisor - 1)));
    __extension__ const auto scale = static_cast<unsigned __int128>(1) << (63 + bits);
    mov(rcx, rax);
    cqo();
    xor_(rax, rdx);
    mov(rdx, static_cast<std::uint64_t>((scale - 1) / static_cast<std::uint64_t>(divisor) + 1));
    mul(rdx);
    shr(rdx, bits - 1);
    mov(rax, rcx);
    sar(rax, 63);
    xor_(rax, rdx);
    if (!wants_remainder) return;
    mov(rdx, static_cast<std::uint64_t>(-divisor));
    imul(rax, rdx);
    add(rax, rcx);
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
      compare_with_bound(window.min);
      jne(rejected_);
      return;
    }
    if (window.min != runtime::Window().min) {
      compare_with_bound(window.min);
      jl(rejected_);
    }
    if (window.max() != runtime::Window().max()) {
      compare_with_bound(window.max());
      jg(rejected_);
    }
  }

  /// The header comes first: it has the rank, which makes the lists safe to read.
  void match(const runtime::Pattern& pattern) {
    compare(header_field(pattern.tensor), static_cast<std::int64_t>(pattern.header));
    jne(rejected_);
    for_each_field(program_, pattern, [&](Op load, std::size_t dim, Register expected) {
      if (load != Op::load_offset && dim == 0) mov(rdx, list_field(pattern.tensor, load));
      const Instruction& source = program_.code[expected];
      if (source.op == load && source.a == pattern.tensor && source.b == dim) return;
      const Xbyak::Address found =
          load == Op::load_offset ? offset_field(pattern.tensor) : qword[rdx + dim * 8];
      if (is_immediate(expected)) {
        compare(found, program_.code[expected].k);
      } else {
        cmp(value(expected, rax), found);
      }
      jne(rejected_);
    });
  }

  const runtime::Program& program_;
  const bool is_whole_;
  /// The bytes that it takes from the stack.
  std::uint32_t frame_ = 0;
  std::vector<std::size_t> reads_;
  std::vector<std::int64_t> constants_;
  const void* rejected_ = nullptr;
  const void* inexact_ = nullptr;
  std::vector<std::pair<Register, const Xbyak::Reg64*> > homes_;
  Register in_rax_ = runtime::kNoRegister;
};

/// Copies the code to pages of its own, which are never writable and executable at once.
std::shared_ptr<void> map_executable(std::span<const std::uint8_t> bytes) {
  const auto page = static_cast<std::size_t>(sysconf(_SC_PAGESIZE));
  const std::size_t size = (bytes.size() + page - 1) / page * page;
  void* pages = mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (pages == MAP_FAILED) return nullptr;
  std::shared_ptr<void> owner(pages, [size](void* mapped) { munmap(mapped, size); });
  std::memcpy(pages, bytes.data(), bytes.size());
  return mprotect(pages, size, PROT_READ | PROT_EXEC) == 0 ? owner : nullptr;
}

}  // namespace

runtime::MachineCode assemble(const runtime::Program& program) {
  const std::size_t fields = program.expected.size() + 2 * program.patterns.size();
  if (std::max({program.guard_code_size, fields, program.arity.tensors, program.arity.ints}) >
      kMaxAssembledInputs) {
    return {};
  }
  const std::size_t room = (program.guard_code_size + 2) * kBytesPerStep + fields * kBytesPerField;
  std::vector<std::uint8_t> buffer(2 * room);
  Assembler shared(program, Entry::shared, std::span(buffer).first(room));
  const std::optional<std::size_t> entry = shared.write();
  if (!entry) return {};

  const std::size_t start = (shared.size() + 15) / 16 * 16;
  Assembler whole(program, Entry::whole, std::span(buffer).subspan(start));
  const bool has_whole = program.guard_code_size <= kMaxStackRegisters &&
                         program.predicates.empty() && program.arity.floats == 0;
  const std::optional<std::size_t> whole_entry = has_whole ? whole.write() : std::nullopt;

  runtime::MachineCode code{.pages = map_executable(std::span(buffer).first(start + whole.size()))};
  if (!code.pages) return {};
  char* const bytes = static_cast<char*>(code.pages.get());
  code.function = reinterpret_cast<runtime::MachineCode::Function>(bytes + *entry);
  code.constants = shared.constants();
  code.bytes = {bytes, shared.size()};
  if (whole_entry) {
    code.accepts = reinterpret_cast<decltype(code.accepts)>(bytes + start + *whole_entry);
  }
  return code;
}

}  // namespace symshape::detail

#endif
