// Seeded properties of FSST and the dictionary.
#include <gtest/gtest.h>

#include <map>
#include <random>

#include "lance/encoding/dictionary.hpp"
#include "lance/encoding/fsst.hpp"
#include "lance/encoding/sampling.hpp"
#include "lance/instruction_sets.hpp"

namespace lakeferry::lance {
namespace {

Column RandomText(std::mt19937& random, size_t count, size_t max_words) {
  const std::string words[] = {"",        "a",       "the ", "ferry ", "crossing", "é", "渡し船", std::string(1, '\0'),
                               "corrupt", "        "};
  Column column(Column::Kind::kVariable);
  for (size_t row = 0; row < count; ++row) {
    std::string text;
    for (size_t word = random() % (max_words + 1); word > 0; --word) {
      text +=
          random() % 50 == 0 ? std::string(1, static_cast<char>(random() % 128)) : words[random() % std::size(words)];
    }
    column.AppendValue(text);
  }
  return column;
}

std::string Decompress(std::string_view table, std::string_view codes) {
  const auto symbols = static_cast<uint8_t>(table[0]);
  std::string text;
  for (size_t index = 0; index < codes.size(); ++index) {
    const auto code = static_cast<uint8_t>(codes[index]);
    text += code == 255 ? codes.substr(++index, 1) : table.substr(8 + 8 * code, table[8 + 8 * symbols + code]);
  }
  return text;
}

using Fsst = OnEachInstructionSet;

TEST_P(Fsst, AnyTextComesBackAndShrinks) {
  for (unsigned seed = 0; seed < 12; ++seed) {
    std::mt19937 random(seed);
    const size_t max_words = std::array<size_t, 4>{1, 8, 300, 70000}[seed % 4];
    const Column text = RandomText(random, 3 + 30000 / max_words, max_words);
    const Values strings = text.AllValues();
    // A table from the first string alone knows few of the bytes that it will meet.
    const bool is_well_trained = seed < 8;
    Column sample = SampleBytes(strings, 256);
    const FsstTable table(sample.ValuesOf({0, is_well_trained ? sample.length : 1}));

    FsstTable::Scratch scratch;
    Column compressed(Column::Kind::kVariable);
    table.Compress(strings, scratch, compressed);
    ASSERT_EQ(compressed.offsets.size(), strings.count + 1);
    for (size_t row = 0; row < strings.count; ++row) {
      ASSERT_EQ(Decompress(table.Serialized(), compressed.AllValues()[row]), strings[row]) << "seed " << seed;
    }
    EXPECT_TRUE(!is_well_trained || compressed.values.size() < strings.ByteSize() / 2);
  }
}

RUN_ON_EACH_INSTRUCTION_SET(Fsst);

TEST(Dictionary, NumbersValuesInOrderOfAppearanceAsTheyGrowLonger) {
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the same cases on every run.
  Dictionary dictionary(0);
  std::map<std::string, uint32_t> expected;
  for (size_t longest = 0; longest < 70; ++longest) {
    Column column(Column::Kind::kVariable);
    for (int row = 0; row < 300; ++row) {
      std::string value(random() % (longest + 1), '\0');
      if (!value.empty()) {
        value[random() % value.size()] = static_cast<char>(random() % 9);
      }
      column.AppendValue(value);
    }
    Buffer<uint32_t> keys(column.length);
    dictionary.Encode(column.AllValues(), keys.data());
    for (size_t row = 0; row < column.length; ++row) {
      const std::string value(column.AllValues()[row]);
      ASSERT_EQ(keys[row], expected.emplace(value, expected.size()).first->second);
      ASSERT_EQ(dictionary.Entries().AllValues()[keys[row]], value);
    }
  }
}

TEST(Sampling, EstimatesTheNumberOfDistinctValues) {
  std::mt19937_64 random(2);  // NOLINT(bugprone-random-generator-seed): the same cases on every run.
  for (const uint64_t distinct : {1, 50, 3000, 20000}) {
    Column column(Column::Kind::kFixed, sizeof(uint64_t));
    for (int row = 0; row < 100000; ++row) {
      const uint64_t value = random() % distinct;
      column.AppendValue(AsBytes(std::span(&value, 1)));
    }
    EXPECT_NEAR(RepetitionSample(column.AllValues()).Among(200000).distinct / static_cast<double>(distinct), 1, 0.2);
  }
}

}  // namespace
}  // namespace lakeferry::lance
