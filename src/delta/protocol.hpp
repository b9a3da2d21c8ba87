// The protocol and table properties that declare what a table uses, and no more.
#pragma once

#include "delta/actions.hpp"
#include "delta/schema_plan.hpp"

namespace lakeferry::delta {

struct TableFeatures {
  bool deletion_vectors = false;
  bool blocks_writers = false;
};

Protocol ChooseProtocol(const SchemaPlan& plan, const TableFeatures& features);
std::map<std::string, std::string> ChooseConfiguration(const SchemaPlan& plan, const TableFeatures& features,
                                                       const std::map<std::string, std::string>& earlier);

}  // namespace lakeferry::delta
