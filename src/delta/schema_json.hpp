// https://github.com/delta-io/delta/blob/master/PROTOCOL.md#schema-serialization-format
#pragma once

#include "delta/schema_plan.hpp"

namespace lakeferry::delta {

// Sets the plan's schema and partition columns, and notes the features that they use. The columns have their physical
// names, and the plan says whether it maps them.
void WriteSchema(const Column& table, const SchemaOptions& options, SchemaPlan& plan);

}  // namespace lakeferry::delta
