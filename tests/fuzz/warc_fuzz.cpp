// Besides crashes, looks for any input whose rows depend on how it is split among threads.
#include "warc/fields.hpp"
#include "warc/payload.hpp"
#include "warc/scanning.hpp"

namespace lakeferry::warc {
namespace {

void DecodeEverything(const Batch& batch) {
  Runtime runtime;
  PayloadDecoder decoder(runtime, 256 * kKiB);
  for (const Record& record : batch.records) {
    MergeFields(record.field_lines);
    if (const auto message = ParseHttp(record)) {
      MergeFields(message->field_lines);
      decoder.Decode(*message);
    }
  }
}

void Check(std::string_view bytes) {
  const bool ignore_errors = bytes.size() % 2 == 0;
  const Scanned whole = ScanInTurns(bytes, {.ignore_errors = ignore_errors}, 1, DecodeEverything);
  const Scanned split = ScanInTurns(bytes, {.ignore_errors = ignore_errors, .batch_bytes = 4 * kKiB}, 3);
  if (whole.rows != split.rows || whole.error.empty() != split.error.empty()) {
    std::abort();
  }
}

}  // namespace
}  // namespace lakeferry::warc

// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  lakeferry::warc::Check({reinterpret_cast<const char*>(data), size});
  return 0;
}
