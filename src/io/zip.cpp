#include "io/zip.hpp"

#include <unzip.h>

#include <algorithm>
#include <array>
#include <symshape/error.hpp>

namespace symshape::io {
namespace {

[[noreturn]] void damaged() {
  throw Error(ErrorKind::invalid_file, "the zip archive is cut short or damaged");
}

/// macOS adds a twin of each file when it zips a folder, such as `__MACOSX/m/._model.json`.
bool is_finder_note(std::string_view name) {
  return name.find("__MACOSX/") != std::string_view::npos ||
         name.substr(name.rfind('/') + 1).starts_with("._");
}

/// Shows bytes in memory to minizip as a file.
struct MemoryFile {
  std::string_view bytes;
  std::size_t position = 0;

  static MemoryFile& of(voidpf file) { return *static_cast<MemoryFile*>(file); }

  zlib_filefunc64_def functions() {
    zlib_filefunc64_def table{};
    table.opaque = this;
    table.zopen64_file = [](voidpf self, const void*, int) { return self; };
    table.zread_file = [](voidpf self, voidpf, void* into, uLong size) -> uLong {
      MemoryFile& file = of(self);
      const std::size_t count = file.bytes.copy(static_cast<char*>(into), size, file.position);
      file.position += count;
      return count;
    };
    table.ztell64_file = [](voidpf self, voidpf) -> ZPOS64_T { return of(self).position; };
    table.zseek64_file = [](voidpf self, voidpf, ZPOS64_T offset, int origin) -> long {
      MemoryFile& file = of(self);
      if (origin == ZLIB_FILEFUNC_SEEK_CUR) offset += file.position;
      if (origin == ZLIB_FILEFUNC_SEEK_END) offset += file.bytes.size();
      if (offset > file.bytes.size()) return -1;
      file.position = offset;
      return 0;
    };
    table.zclose_file = [](voidpf, voidpf) { return 0; };
    table.zerror_file = [](voidpf, voidpf) { return 0; };
    return table;
  }
};

class ZipEntryStream final : public Stream {
 public:
  explicit ZipEntryStream(const std::string& path) : archive_(unzOpen64(path.c_str())) {}
  explicit ZipEntryStream(MemoryFile memory) : memory_(memory) {
    zlib_filefunc64_def functions = memory_.functions();
    archive_ = unzOpen2_64("", &functions);
  }
  ZipEntryStream(const ZipEntryStream&) = delete;
  ZipEntryStream& operator=(const ZipEntryStream&) = delete;
  ~ZipEntryStream() override { unzClose(archive_); }

  bool open_best(const EntryRank& rank) {
    if (archive_ == nullptr) damaged();
    int best = 0;
    std::string rival;
    unz64_file_pos position{};
    int status = unzGoToFirstFile(archive_);
    for (; status == UNZ_OK; status = unzGoToNextFile(archive_)) {
      std::array<char, 1024> name{};
      unz_file_info64 info{};
      if (unzGetCurrentFileInfo64(archive_, &info, name.data(), name.size() - 1, nullptr, 0,
                                  nullptr, 0) != UNZ_OK) {
        damaged();
      }
      std::replace(name.begin(), name.end(), '\\', '/');  // As some Windows tools write paths.
      const int score = is_finder_note(name.data()) ? 0 : rank(name.data());
      if (score == best && score > 0) rival = name.data();
      if (score > best) {
        best = score;
        name_ = name.data();
        rival.clear();
        info_ = info;
        unzGetFilePos64(archive_, &position);
      }
    }
    if (status != UNZ_END_OF_LIST_OF_FILE) damaged();
    if (!rival.empty()) {
      throw Error(ErrorKind::invalid_file, "the zip archive holds both " + name_ + " and " + rival +
                                               "; unpack it, and name the one to read");
    }
    if (best > 0) open(position);
    return best > 0;
  }

  std::size_t read(char* into, std::size_t size) override {
    if (finished_) return 0;
    const auto room = static_cast<unsigned>(std::min<std::size_t>(size, 1U << 22));
    const int count = unzReadCurrentFile(archive_, into, room);
    finished_ = count <= 0;
    // Closing the entry compares its checksum.
    if (count < 0 || (count == 0 && unzCloseCurrentFile(archive_) != UNZ_OK)) damaged();
    return static_cast<std::size_t>(count);
  }

  std::size_t expected_size() const override { return info_.uncompressed_size; }

 private:
  void open(const unz64_file_pos& position) {
    if ((info_.flag & 1) != 0) throw Error(ErrorKind::invalid_file, "the zip archive is encrypted");
    if (info_.compression_method != 0 && info_.compression_method != Z_DEFLATED) {
      throw Error(ErrorKind::invalid_file,
                  "the zip archive uses a compression other than deflate; zip it again with that");
    }
    // minizip reads no more than the stated size, so an entry cannot hide a larger one.
    refuse_bomb(info_.compressed_size, info_.uncompressed_size);
    if (unzGoToFilePos64(archive_, &position) != UNZ_OK || unzOpenCurrentFile(archive_) != UNZ_OK) {
      damaged();
    }
  }

  MemoryFile memory_;
  unzFile archive_ = nullptr;
  std::string name_;
  unz_file_info64 info_{};
  bool finished_ = false;
};

std::unique_ptr<Stream> best_entry(std::unique_ptr<ZipEntryStream> stream, const EntryRank& rank) {
  if (!stream->open_best(rank)) return nullptr;
  return stream;
}

}  // namespace

std::unique_ptr<Stream> open_zip_file_entry(const std::string& path, const EntryRank& rank) {
  return best_entry(std::make_unique<ZipEntryStream>(path), rank);
}

std::unique_ptr<Stream> open_zip_memory_entry(std::string_view archive, const EntryRank& rank) {
  return best_entry(std::make_unique<ZipEntryStream>(MemoryFile{archive}), rank);
}

}  // namespace symshape::io
