// Databases, tables and partitions as the structs of hive_metastore.thrift.
#pragma once

#include "catalog/metastore/metastore.h"
#include "catalog/metastore/thrift_value.h"

namespace aglet::metastore {

ThriftStruct ToThrift(const Database& database, const std::string& owner);
ThriftStruct ToThrift(const Table& table);
ThriftStruct ToThrift(const Partition& partition, const Table& table);

Database DatabaseFromThrift(const ThriftValue& value);
Table TableFromThrift(const ThriftValue& value);
Partition PartitionFromThrift(const ThriftValue& value);

}  // namespace aglet::metastore
