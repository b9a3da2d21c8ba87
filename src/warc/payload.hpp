// The payload of an HTTP message: its body, with chunking and content codings undone.
#pragma once

#include "warc/decode_all.hpp"
#include "warc/http_message.hpp"

namespace lakeferry::warc {

// Not thread-safe.
class PayloadDecoder {
 public:
  PayloadDecoder(Runtime& runtime, size_t limit)
      : runtime_(runtime), limit_(limit), buffers_{Block(runtime), Block(runtime)} {}

  // The result is the message's own body if nothing had to be undone, and otherwise valid until the next call. A coding
  // that the body plainly lacks is passed over, because some crawlers store decoded bodies under the original headers.
  Decoded Decode(const HttpMessage& message);

 private:
  // Nothing if `input` is not in that coding.
  std::optional<Decoded> Undo(std::string_view coding, std::string_view input, Block& target);
  std::optional<Decoded> Decompress(Codec& codec, std::string_view magic, std::string_view input, Block& target);

  Runtime& runtime_;
  const size_t limit_;
  std::array<Block, 2> buffers_;
  const std::unique_ptr<Codec> gzip_ = MakeDeflateCodec(DeflateWrapper::kGzip);
  const std::unique_ptr<Codec> zstd_ = MakeZstdCodec();
};

}  // namespace lakeferry::warc
