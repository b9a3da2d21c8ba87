#include <gtest/gtest.h>

#include "base/buffer.hpp"
#include "base/uuid.hpp"

namespace lakeferry {
namespace {

TEST(Buffer, KeepsItsContentInLentMemoryAndWhenItOutgrowsThat) {
  const Region region = AllocateRegion(kSlackBytes + 8);
  ByteBuffer buffer;
  buffer.Append("lake");
  buffer.MoveInto({region.get(), kSlackBytes + 8});
  buffer.Append("side");
  EXPECT_EQ(buffer.data(), region.get());
  EXPECT_EQ(buffer.CapacityBytes(), 0);
  buffer.Append("s");
  EXPECT_NE(buffer.data(), region.get());
  EXPECT_EQ(buffer.Bytes(), "lakesides");
}

TEST(Buffer, KeepsItsContentWhileGrowing) {
  Buffer<uint32_t> buffer;
  for (uint32_t value = 0; value < 10000; ++value) {
    buffer.Push(value);
  }
  for (uint32_t value = 0; value < 10000; ++value) {
    ASSERT_EQ(buffer[value], value);
  }
}

TEST(Uuid, PrintsInGroups) {
  const Uuid uuid{{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, -1}};
  EXPECT_EQ(uuid.ToString(), "00010203-0405-0607-0809-0a0b0c0d0eff");
  EXPECT_NE(Uuid::Random().ToString(), Uuid::Random().ToString());
}

}  // namespace
}  // namespace lakeferry
