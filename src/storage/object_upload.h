// Creating objects that must not exist yet.
#pragma once

#include <arrow/io/type_fwd.h>

#include <memory>
#include <string>
#include <utility>

#include "base/result.h"
#include "storage/bucket_client.h"

namespace aglet {

// The header that makes a write create-if-absent.
using AbsentCondition = std::pair<std::string, std::string>;

// Finds the one that this bucket honours, by trying each on a temporary object beside `key`. NotImplemented if none.
Result<AbsentCondition> FindAbsentCondition(BucketClient& client, const std::string& key);

// AlreadyExists only if the object is another call's, even when an attempt of this one landed unanswered.
Status CreateObject(BucketClient& client, const AbsentCondition& condition, const std::string& key,
                    const Payload& body);

// The same as a stream. Parts of a large object are sent while it is written, and discarded unless Close succeeds.
std::shared_ptr<arrow::io::OutputStream> StreamObject(std::shared_ptr<BucketClient> client, AbsentCondition condition,
                                                      std::string key, std::string name);

}  // namespace aglet
