#include "storage/declared_options.h"

namespace aglet {
namespace {

constexpr DeclaredOption kHadoop[] = {
    {"hadoop.conf.dir env.hadoop.conf.dir", "`HADOOP_CONF_DIR`, `$HADOOP_HOME/etc/hadoop` or `/etc/hadoop/conf`",
     "The folder of `core-site.xml` and `hdfs-site.xml`"},
    {"hadoop.* flink.hadoop.*", "",
     "Overrides the property named by the rest, such as those for [HDFS](storage.md#hdfs) and [a "
     "metastore](metastore.md)"},
    {"fs.* dfs.*", "", "Overrides the property of that name"},
    {"security.kerberos.login.keytab", "the ticket from `kinit`", "For HDFS and Hive Metastore"},
    {"security.kerberos.login.principal", "the keytab's first, or the ticket's", ""},
};

constexpr DeclaredOption kS3[] = {
    {"s3.endpoint fs.s3a.endpoint", "`AWS_ENDPOINT_URL`, or AWS", "It is `https://` unless it says otherwise"},
    {"s3.path.style.access s3.path-style-access fs.s3a.path.style.access", "`false`, but for a bucket with a dot",
     "Put the bucket in the path, not in the host. An IP address and `localhost` always have that"},
    {"s3.endpoint.region fs.s3a.endpoint.region", "`AWS_REGION`, or what the server says", ""},
    {"s3.access-key fs.s3a.access.key", "AWS's chain",
     "That is the environment, profiles, web identity, and the container's or instance's role"},
    {"s3.secret-key fs.s3a.secret.key", "the same", ""},
    {"s3.session.token fs.s3a.session.token", "", "For a temporary key"},
    {"s3.encryption.algorithm fs.s3a.encryption.algorithm", "the bucket's", "`AES256` or `SSE-KMS`"},
    {"s3.encryption.key fs.s3a.encryption.key", "", "For `SSE-KMS`"},
    {"fs.s3a.bucket.<name>.*", "", "Overrides these for one bucket"},
    {"s3.* s3a.*", "", "Any other property under `fs.s3a.`"},
};

constexpr DeclaredOption kOss[] = {
    {"oss.endpoint fs.oss.endpoint", "required", "Unless the path is `oss://<bucket>.<endpoint>/`"},
    {"access.key.id fs.oss.accessKeyId", "`ALIBABA_CLOUD_ACCESS_KEY_ID`, then the ECS instance's RAM role", ""},
    {"access.key.secret fs.oss.accessKeySecret", "`ALIBABA_CLOUD_ACCESS_KEY_SECRET`, then that role", ""},
    {"security.token fs.oss.securityToken", "`ALIBABA_CLOUD_SECURITY_TOKEN`", "For a temporary key from STS"},
    {"aglet.ecs.metadata-endpoint", "Alibaba's service, unless `ALIBABA_CLOUD_ECS_METADATA_DISABLED` is true",
     "Where the role's keys come from"},
};

constexpr OptionList kLists[] = {{"Stores", kHadoop, "security.kerberos.*"},
                                 {"Stores: S3", kS3},
                                 {"Stores: OSS", kOss, "oss.* access.key.* security.token* aglet.ecs.*"}};

}  // namespace

OptionLists DeclaredAccessOptions() { return kLists; }

}  // namespace aglet
