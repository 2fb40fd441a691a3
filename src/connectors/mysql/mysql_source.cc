#include "connectors/mysql/mysql_source.h"

namespace aglet::mysql {

Result<std::unique_ptr<Source>> OpenSource(const ScanRequest& /*request*/) {
  return Status::NotImplemented("connector 'mysql-cdc'");
}

}  // namespace aglet::mysql
