#include "sql/exact_values/from_json.hpp"

#include <fmt/format.h>

#include <vector>

#include "duckdb/storage/arena_allocator.hpp"

#include "ducklake/duckdb_versions.hpp"
#include "sql/exact_values/json_vectors.hpp"
#include "yyjson.hpp"

namespace lakeferry::sql {
namespace {

// yyjson's macros use its names unqualified.
using namespace duckdb_yyjson;  // NOLINT(google-build-using-namespace)

constexpr size_t kArenaBytes = 1 << 19;

// Those of DuckDB's reader.
constexpr yyjson_read_flag kReadFlags =
    YYJSON_READ_ALLOW_INF_AND_NAN | YYJSON_READ_ALLOW_TRAILING_COMMAS | YYJSON_READ_BIGNUM_AS_RAW;

yyjson_alc AllocatorOver(duckdb::ArenaAllocator& arena) {
  using Arena = duckdb::ArenaAllocator;
  return {.malloc = [](void* from, size_t size) -> void* { return static_cast<Arena*>(from)->AllocateAligned(size); },
          .realloc = [](void* from, void* block, size_t old_size, size_t size) -> void* {
            return static_cast<Arena*>(from)->ReallocateAligned(static_cast<uint8_t*>(block), old_size, size);
          },
          .free = [](void* /*from*/, void* /*block*/) {},
          .ctx = &arena};
}

yyjson_val* ParseDocument(const duckdb::string_t& text, const yyjson_alc& allocator) {
  yyjson_read_err error{};
  yyjson_doc* document = yyjson_read_opts(text.GetDataWriteable(), text.GetSize(), kReadFlags, &allocator, &error);
  if (document == nullptr) {
    throw duckdb::InvalidInputException(fmt::format("Malformed JSON at byte {}: {}", error.pos, error.msg));
  }
  return yyjson_doc_get_root(document);
}

}  // namespace

void FromJsonExactly(duckdb::DataChunk& arguments, duckdb::Vector& result) {
  duckdb::UnifiedVectorFormat input;
  compat::Unify(arguments.data[0], arguments.size(), input);
  const auto* texts = duckdb::UnifiedVectorFormat::GetData<duckdb::string_t>(input);
  duckdb::ArenaAllocator arena(duckdb::Allocator::DefaultAllocator(), kArenaBytes);
  const yyjson_alc allocator = AllocatorOver(arena);
  for (size_t first = 0; first < arguments.size(); first += kDocumentsAtOnce) {
    std::vector<yyjson_val*> roots(std::min(kDocumentsAtOnce, arguments.size() - first));
    for (size_t row = 0; row < roots.size(); ++row) {
      const duckdb::idx_t at = input.sel->get_index(first + row);
      roots[row] = input.validity.RowIsValid(at) ? ParseDocument(texts[at], allocator) : nullptr;
    }
    FillFromJson(roots, first, JsonStrings::kCopy, result);
    arena.Reset();
  }
}

}  // namespace lakeferry::sql
