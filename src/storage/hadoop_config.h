// Hadoop's and Hive's *-site.xml files.
#pragma once

#include <string>
#include <vector>

#include "base/options.h"
#include "base/result.h"

namespace aglet {

// The properties of these, later ones winning:
//   - core-site.xml and hdfs-site.xml, where they exist, in the folder that the option hadoop.conf.dir names, or else
//     HADOOP_CONF_DIR, $HADOOP_HOME/etc/hadoop or /etc/hadoop/conf
//   - `more_files`, such as a hive-site.xml, which must exist
//   - the options: hadoop.X and flink.hadoop.X set X; fs.* and dfs.* set themselves; Flink's s3.X and s3a.X set
//   fs.s3a.X
// Values are trimmed, and ${property}, ${env.NAME} and ${user.name} are replaced. Empty ones are left out.
// The result may hold secrets.
Result<Options> LoadHadoopConfig(const Options& options, const std::vector<std::string>& more_files = {});

// Only the properties that the options set.
Options HadoopOptions(const Options& options);

// Who Hadoop takes this process for when it has no security: HADOOP_USER_NAME, or else the system's user.
std::string HadoopUserName();

}  // namespace aglet
