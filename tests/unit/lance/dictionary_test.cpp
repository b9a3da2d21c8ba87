#include "lance/encoding/dictionary.hpp"

#include <gtest/gtest.h>

#include <map>
#include <random>

namespace lakeferry::lance {
namespace {

TEST(Dictionary, NumbersFixedWidthValuesInOrderOfAppearance) {
  std::mt19937_64 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases on every run.
  for (const size_t width : {8, 16}) {
    Dictionary dictionary(width);
    std::map<std::string, uint32_t> expected;
    for (uint64_t distinct = 1; distinct < 50'000; distinct *= 3) {
      Column column(Column::Kind::kFixed, width);
      for (size_t row = 0, rows = random() % 5000; row < rows; ++row) {
        const uint64_t words[] = {random() % distinct << random() % 2 * 40, random() % 2};
        column.AppendValue(AsBytes(std::span(words, width / 8)));
      }
      Buffer<uint32_t> keys(column.length);
      dictionary.Encode(column.AllValues(), keys.data());
      for (size_t row = 0; row < column.length; ++row) {
        ASSERT_EQ(keys[row], expected.emplace(column.AllValues()[row], expected.size()).first->second);
      }
    }
  }
}

TEST(Dictionary, NumbersCloseIntegersAmongZerosAndStrays) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): the same cases on every run.
  for (const uint64_t centre : {uint64_t{0}, uint64_t{2'450'000}, uint64_t{INT64_MAX}, UINT64_MAX - 300}) {
    for (const uint64_t drift : {0, 40}) {
      Dictionary dictionary(8, 500);
      std::map<uint64_t, uint32_t> expected;
      for (uint64_t batch = 0; batch < 30; ++batch) {
        Buffer<uint64_t> integers;
        for (size_t row = 0; row < 1000; ++row) {
          const uint64_t close = centre - 250 + batch * drift + random() % 500;
          const uint64_t other = batch > 0 && random() % 4 == 0 ? random() : 0;
          integers.Push(random() % 10 == 0 ? other : close);
        }
        Buffer<uint32_t> keys(integers.size());
        dictionary.Encode({reinterpret_cast<const char*>(integers.data()), nullptr, 8, integers.size()}, keys.data());
        for (size_t row = 0; row < integers.size(); ++row) {
          ASSERT_EQ(keys[row], expected.emplace(integers[row], expected.size()).first->second);
        }
      }
    }
  }
}

}  // namespace
}  // namespace lakeferry::lance
