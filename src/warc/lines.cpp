#include "warc/lines.hpp"

#include "warc/fields.hpp"
#include "warc/window.hpp"

namespace lakeferry::warc {
namespace {

constexpr size_t kMaxLineBytes = 4 * kMiB;

}  // namespace

void ForEachLine(Source source, std::shared_ptr<Runtime> runtime,
                 const std::function<void(std::string_view line, size_t number)>& visit) {
  const auto pool = std::make_shared<BlockPool>(std::move(runtime));
  const Archive file = OpenArchive(std::move(source), *pool);
  Stream stream(file, *pool, {0, file.reader->Size()}, file.reader->Size());
  Window window(stream, *pool);
  if (constexpr std::string_view kByteOrderMark = "\xef\xbb\xbf";
      window.Hold(kByteOrderMark.size()) && window.Bytes().starts_with(kByteOrderMark)) {
    window.Consume(kByteOrderMark.size());
  }
  for (size_t number = 1; window.Hold(1); ++number) {
    for (size_t searched = 0; window.Bytes().find('\n', searched) == std::string_view::npos && !stream.AtEnd();) {
      searched = window.Bytes().size();
      if (searched > kMaxLineBytes) {
        Fail(ErrorKind::kInvalidInput, "Line {} of '{}' is above the limit of 4 MiB", number, file.name);
      }
      window.ReadMore();
    }
    std::string_view rest = window.Bytes();
    if (const std::string_view line = Trim(TakeLine(rest)); !line.empty()) {
      visit(line, number);
    }
    window.Consume(window.Bytes().size() - rest.size());
  }
}

}  // namespace lakeferry::warc
