#include "warc/payload.hpp"

#include <algorithm>

#include "warc/archive.hpp"
#include "warc/fields.hpp"

namespace lakeferry::warc {
namespace {

constexpr size_t kMaxCodings = 8;

std::optional<uint64_t> TakeChunkSize(std::string_view& input) {
  const std::string_view line = TakeLine(input);
  return ParseNumber(Trim(line.substr(0, line.find(';'))), 16);
}

std::optional<Decoded> Dechunk(std::string_view input, Block& target) {
  std::string_view first_line = input.substr(0, kKiB);
  if (first_line.find('\n') == std::string_view::npos || !TakeChunkSize(first_line)) {
    return std::nullopt;
  }
  const bool ends_in_crlf = input[input.find('\n') - 1] == '\r';
  target.GrowTo(input.size());
  size_t size = 0;
  const auto result = [&](Decoding outcome) { return Decoded{outcome, {target.data(), size}}; };
  while (!input.empty()) {
    const auto chunk_bytes = TakeChunkSize(input);
    if (!chunk_bytes) {
      return result(input.empty() ? Decoding::kCutOff : Decoding::kDamaged);
    }
    if (*chunk_bytes == 0) {
      // Only trailer fields may follow. Anything else is a text whose first line is "0".
      const auto trailer = TakeField(input);
      const bool is_text = size == 0 && (trailer ? trailer->name.empty() : !Trim(input).empty());
      return is_text ? std::nullopt : std::optional(result(Decoding::kComplete));
    }
    const bool is_first = size == 0;
    const size_t copied = input.copy(target.data() + size, *chunk_bytes);
    input.remove_prefix(copied);
    size += copied;
    if (copied < *chunk_bytes) {
      return is_first && !ends_in_crlf ? std::nullopt : std::optional(result(Decoding::kCutOff));
    }
    if (!TakeLine(input).empty()) {
      return is_first ? std::nullopt : std::optional(result(Decoding::kDamaged));
    }
  }
  return result(Decoding::kComplete);  // Some writers leave out the last, empty chunk.
}

bool HasZlibHeader(std::string_view input) {
  return input.size() >= 2 && (input[0] & 0x8F) == 8 &&
         (static_cast<uint8_t>(input[0]) * 256 + static_cast<uint8_t>(input[1])) % 31 == 0;
}

bool LooksLikeText(std::string_view input) {
  return std::ranges::none_of(input.substr(0, kKiB),
                              [](unsigned char byte) { return byte < '\t' || (byte > '\r' && byte < 0x1B); });
}

}  // namespace

Decoded PayloadDecoder::Decode(const HttpMessage& message) {
  if (message.codings.size() > kMaxCodings) {
    return {Decoding::kDamaged};
  }
  Decoded payload{.bytes = message.body};
  size_t undone = 0;
  for (auto coding = message.codings.rbegin(); coding != message.codings.rend() && !payload.bytes.empty(); ++coding) {
    const auto step = Undo(*coding, payload.bytes, buffers_[undone % 2]);
    if (!step) {
      continue;
    }
    ++undone;
    if (step->outcome == Decoding::kDamaged || step->outcome == Decoding::kTooLarge) {
      return *step;
    }
    payload = {std::max(payload.outcome, step->outcome), step->bytes};
  }
  return payload;
}

std::optional<Decoded> PayloadDecoder::Undo(std::string_view coding, std::string_view input, Block& target) {
  if (IsOneOf(coding, {"chunked"})) {
    return Dechunk(input, target);
  }
  if (IsOneOf(coding, {"gzip", "x-gzip", "deflate"}) && input.starts_with(kGzipMagic)) {
    return Decompress(*gzip_, kGzipMagic, input, target);
  }
  if (IsOneOf(coding, {"zstd"}) && (input.starts_with(kZstdMagic) || IsSkippableFrame(input))) {
    return Decompress(*zstd_, kZstdMagic, input, target);
  }
  if (IsOneOf(coding, {"deflate"}) || (IsOneOf(coding, {"gzip", "x-gzip"}) && HasZlibHeader(input))) {
    // By "deflate" the standard means zlib data, but some servers send it bare, and others call it "gzip".
    const auto wrapper = HasZlibHeader(input) ? DeflateWrapper::kZlib : DeflateWrapper::kNone;
    return Decompress(*MakeDeflateCodec(wrapper), {}, input, target);
  }
  if (IsOneOf(coding, {"br"})) {
    return Decompress(*MakeBrotliCodec(), {}, input, target);
  }
  if (IsOneOf(coding, {"compress", "x-compress", "dcb", "dcz", "sdch", "aes128gcm", "exi", "pack200-gzip", "bzip2",
                       "x-bzip2", "xz", "lzma", "lz4"})) {
    return Decoded{Decoding::kDamaged};
  }
  return std::nullopt;  // Servers also send "identity", "none" and the names of character sets.
}

std::optional<Decoded> PayloadDecoder::Decompress(Codec& codec, std::string_view magic, std::string_view input,
                                                  Block& target) {
  const Decoded decoded = DecodeAll(codec, magic, input, limit_, target, runtime_);
  // Without a signature, only a failure shows that the body was stored decoded.
  const bool has_failed = decoded.outcome != Decoding::kComplete || decoded.bytes.size() < input.size() / 2;
  if (magic.empty() && has_failed && input.size() > 8 && LooksLikeText(input)) {
    return std::nullopt;
  }
  return decoded;
}

}  // namespace lakeferry::warc
