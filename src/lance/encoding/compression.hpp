// General-purpose compression in Lance's framing: the raw size, then an LZ4 block or Zstandard frames.
#pragma once

#include "base/buffer.hpp"
#include "base/runtime.hpp"

namespace lakeferry::lance {

struct Compression {
  // The numbers are those of the CompressionScheme message.
  enum class Codec { kNone = 0, kLz4 = 1, kZstd = 2 };

  explicit operator bool() const { return codec != Codec::kNone; }
  bool operator==(const Compression&) const = default;

  Codec codec = Codec::kNone;
  int level = 0;  // 0 is the codec's default.
};

// Adds the framed result to `out`.
void Compress(Compression compression, std::string_view raw, ByteBuffer& out);

// The same, but the runtime's threads share a very long value.
void Compress(Compression compression, std::string_view raw, ByteBuffer& out, Runtime& runtime);

}  // namespace lakeferry::lance
