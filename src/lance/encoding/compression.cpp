#include "lance/encoding/compression.hpp"

#include <lz4.h>
#include <zstd.h>

#include <memory>
#include <vector>

#include "base/error.hpp"

namespace lakeferry::lance {
namespace {

void CompressLz4(std::string_view raw, ByteBuffer& out) {
  if (raw.size() > LZ4_MAX_INPUT_SIZE) {
    Fail(ErrorKind::kNotSupported, "A value of {} bytes is too large for lz4; use zstd", raw.size());
  }
  const int size = static_cast<int>(raw.size());
  StoreAt<uint32_t>(out.Extend(sizeof(uint32_t)), size);
  const int bound = LZ4_compressBound(size);
  out.Reserve(out.size() + bound);
  out.Extend(LZ4_compress_default(raw.data(), out.end(), static_cast<int>(raw.size()), bound));
}

// `frame` has room for ZSTD_compressBound bytes. Returns how many it took.
size_t WriteZstdFrame(std::string_view raw, int level, char* frame) {
  // Making a context costs more than compressing a short value.
  thread_local const std::unique_ptr<ZSTD_CCtx, decltype(&ZSTD_freeCCtx)> context(ZSTD_createCCtx(), ZSTD_freeCCtx);
  const size_t size =
      ZSTD_compressCCtx(context.get(), frame, ZSTD_compressBound(raw.size()), raw.data(), raw.size(), level);
  if (ZSTD_isError(size) != 0) {
    Fail(ErrorKind::kIo, "zstd could not compress a value: {}", ZSTD_getErrorName(size));
  }
  return size;
}

void CompressZstd(std::string_view raw, int level, ByteBuffer& out) {
  StoreAt<uint64_t>(out.Extend(sizeof(uint64_t)), raw.size());
  out.Reserve(out.size() + ZSTD_compressBound(raw.size()));
  out.Extend(WriteZstdFrame(raw, level, out.end()));
}

}  // namespace

void Compress(Compression compression, std::string_view raw, ByteBuffer& out) {
  switch (compression.codec) {
    case Compression::Codec::kLz4:
      return CompressLz4(raw, out);
    case Compression::Codec::kZstd:
      return CompressZstd(raw, compression.level, out);
    case Compression::Codec::kNone:
      return out.Append(raw);
  }
}

void Compress(Compression compression, std::string_view raw, ByteBuffer& out, Runtime& runtime) {
  constexpr size_t kFrameInputBytes = 8 * kMiB;
  if (compression.codec != Compression::Codec::kZstd || raw.size() <= kFrameInputBytes) {
    return Compress(compression, raw, out);
  }
  StoreAt<uint64_t>(out.Extend(sizeof(uint64_t)), raw.size());
  std::vector<std::string_view> frames(CeilDiv(raw.size(), kFrameInputBytes));
  const size_t frame_room = ZSTD_compressBound(kFrameInputBytes);
  out.Reserve(out.size() + frames.size() * frame_room);
  runtime.ParallelFor(frames.size(), [&](size_t index) {
    char* frame = out.end() + index * frame_room;
    frames[index] = {frame,
                     WriteZstdFrame(raw.substr(index * kFrameInputBytes, kFrameInputBytes), compression.level, frame)};
  });
  for (const std::string_view frame : frames) {
    std::memmove(out.Extend(frame.size()), frame.data(), frame.size());
  }
}

}  // namespace lakeferry::lance
