#include "io/zip.hpp"

#include <zip.h>

#include <algorithm>
#include <symshape/error.hpp>

#include "io/late_library.hpp"

namespace symshape::io {
namespace {

// libzip brings OpenSSL with it.
struct Libzip {
  LateLibrary library{SYMSHAPE_LIBZIP};
  SYMSHAPE_LATE_FUNCTION(zip_source_file_create);
  SYMSHAPE_LATE_FUNCTION(zip_source_buffer_create);
  SYMSHAPE_LATE_FUNCTION(zip_source_free);
  SYMSHAPE_LATE_FUNCTION(zip_open_from_source);
  SYMSHAPE_LATE_FUNCTION(zip_discard);
  SYMSHAPE_LATE_FUNCTION(zip_get_num_entries);
  SYMSHAPE_LATE_FUNCTION(zip_stat_index);
  SYMSHAPE_LATE_FUNCTION(zip_fopen_index);
  SYMSHAPE_LATE_FUNCTION(zip_fread);
  SYMSHAPE_LATE_FUNCTION(zip_fclose);
};

const Libzip& libzip() {
  static const Libzip kLibzip;
  return kLibzip;
}

[[noreturn]] void damaged() {
  throw Error(ErrorKind::invalid_file, "the zip archive is cut short or damaged");
}

/// macOS adds a twin of each file when it zips a folder, such as `__MACOSX/m/._model.json`.
bool is_finder_note(std::string_view name) {
  return name.find("__MACOSX/") != std::string_view::npos ||
         name.substr(name.rfind('/') + 1).starts_with("._");
}

class ZipEntryStream final : public Stream {
 public:
  explicit ZipEntryStream(zip_source_t* source) {
    if (source != nullptr) archive_ = libzip().zip_open_from_source(source, ZIP_RDONLY, nullptr);
    if (archive_ != nullptr) return;
    libzip().zip_source_free(source);
    damaged();
  }
  ZipEntryStream(const ZipEntryStream&) = delete;
  ZipEntryStream& operator=(const ZipEntryStream&) = delete;
  ~ZipEntryStream() override {
    if (entry_ != nullptr) libzip().zip_fclose(entry_);
    libzip().zip_discard(archive_);
  }

  bool open_best(const EntryRank& rank) {
    int best = 0;
    std::string best_name;
    std::string rival;
    const auto count = static_cast<zip_uint64_t>(libzip().zip_get_num_entries(archive_, 0));
    for (zip_uint64_t index = 0; index < count; ++index) {
      zip_stat_t info;
      if (libzip().zip_stat_index(archive_, index, ZIP_FL_ENC_RAW, &info) != 0) damaged();
      std::string name = info.name;
      std::replace(name.begin(), name.end(), '\\', '/');  // As some Windows tools write paths.
      const int score = is_finder_note(name) ? 0 : rank(name);
      if (score == best && score > 0) rival = name;
      if (score > best) {
        best = score;
        best_name = name;
        rival.clear();
        info_ = info;
      }
    }
    if (!rival.empty()) {
      throw Error(ErrorKind::invalid_file, "the zip archive holds both " + best_name + " and " +
                                               rival + "; unpack it, and name the one to read");
    }
    if (best > 0) open();
    return best > 0;
  }

  // Reading to the end compares the checksum.
  std::size_t read(char* into, std::size_t size) override {
    const zip_int64_t count =
        libzip().zip_fread(entry_, into, std::min<std::size_t>(size, 1U << 22));
    if (count < 0) damaged();
    unpacked_ += static_cast<std::size_t>(count);
    if (unpacked_ > info_.size || (count == 0 && unpacked_ < info_.size)) damaged();
    return static_cast<std::size_t>(count);
  }

  std::size_t expected_size() const override { return info_.size; }

 private:
  void open() {
    if (info_.encryption_method != ZIP_EM_NONE) {
      throw Error(ErrorKind::invalid_file, "the zip archive is encrypted");
    }
    if (info_.comp_method != ZIP_CM_STORE && info_.comp_method != ZIP_CM_DEFLATE) {
      throw Error(ErrorKind::invalid_file,
                  "the zip archive uses a compression other than deflate; zip it again with that");
    }
    refuse_bomb(info_.comp_size, info_.size);
    entry_ = libzip().zip_fopen_index(archive_, info_.index, 0);
    if (entry_ == nullptr) damaged();
  }

  zip_t* archive_ = nullptr;
  zip_file_t* entry_ = nullptr;
  zip_stat_t info_{};
  std::size_t unpacked_ = 0;
};

std::unique_ptr<Stream> best_entry(zip_source_t* source, const EntryRank& rank) {
  auto stream = std::make_unique<ZipEntryStream>(source);
  if (!stream->open_best(rank)) return nullptr;
  return stream;
}

}  // namespace

std::unique_ptr<Stream> open_zip_file_entry(const std::string& path, const EntryRank& rank) {
  return best_entry(libzip().zip_source_file_create(path.c_str(), 0, 0, nullptr), rank);
}

std::unique_ptr<Stream> open_zip_memory_entry(std::string_view archive, const EntryRank& rank) {
  return best_entry(libzip().zip_source_buffer_create(archive.data(), archive.size(), 0, nullptr),
                    rank);
}

}  // namespace symshape::io
