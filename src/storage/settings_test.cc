// Where a path and its options lead. No server is asked.
#include <absl/strings/str_cat.h>
#include <absl/strings/str_join.h>

#include <cstdlib>
#include <filesystem>
#include <fstream>

#include "base/scratch.h"
#include "base/testing.h"
#include "storage/bucket_settings.h"
#include "storage/hadoop_config.h"
#include "storage/hdfs_settings.h"
#include "storage/storage.h"

namespace aglet {
namespace {

using testing::Not;

class Settings : public testing::Test {
 protected:
  Settings() {
    for (const char* name : {"AWS_REGION", "AWS_DEFAULT_REGION", "AWS_ENDPOINT_URL", "AWS_ENDPOINT_URL_S3"})
      unsetenv(name);
    setenv("HADOOP_CONF_DIR", folder.c_str(), 1);
  }

  void Write(const std::string& name, const std::string& text) const { std::ofstream(folder + "/" + name) << text; }

  void Configure(const Options& properties) const {
    std::string text;
    for (const auto& [name, value] : properties.entries()) {
      absl::StrAppend(&text, "<property><name>", name, "</name><value>", value, "</value></property>");
    }
    Write("hdfs-site.xml", "<configuration>" + text + "</configuration>");
  }

  static std::string NameNodes(std::string_view uri, const Options& options = {}) {
    return absl::StrJoin(Must(HdfsSettings::From(Must(Location::Parse(uri)), options)).name_nodes, " ",
                         [](std::string* out, const HttpEndpoint& server) { out->append(server.Url()); });
  }

  static std::string Bucket(std::string_view uri, const Options& options = {}) {
    const BucketSettings settings = Must(BucketSettings::From(Must(Location::Parse(uri)), options));
    return settings.Url(settings.region) + " " + settings.region;
  }

  std::unique_ptr<ScratchFolder> scratch = Must(ScratchFolder::Make());
  std::string folder = scratch->path();
};

TEST_F(Settings, Locations) {
  for (const char* prefix : {"", "file:", "FILE://", "file://localhost"}) {
    EXPECT_EQ(Must(OpenStorage(prefix + folder + "/"))->location(), folder);
  }
  EXPECT_EQ(Must(OpenStorage("a/./b:c"))->location(), std::filesystem::current_path() / "a/b:c");
  EXPECT_EQ(Must(OpenStorage("S3A://b//x/./a%20@b/"))->location(), "s3a://b/x/a%20@b");
  for (const char* uri : {"s3a://key:secret@bucket/t", "s3://key:secret/x@bucket/t", "oss://key:12/secret@b/t",
                          "hdfs://u:secret@host/t", "gs://key:secret@b"}) {
    EXPECT_THAT(OpenStorage(uri), testing::AllOf(FailsWith("Credentials"), Not(FailsWith("secret")))) << uri;
  }
  EXPECT_THAT(OpenStorage("gs://b/t"), FailsWith("'gs'"));
  EXPECT_THAT(OpenStorage("s3:///t"), FailsWith("bucket"));
  EXPECT_THAT(OpenStorage("s3://b/t/../u"), FailsWith("'..'"));
  EXPECT_THAT(OpenStorage("file://host/t"), FailsWith("host"));
  EXPECT_THAT(OpenStorage(""), FailsWith("empty"));
}

TEST_F(Settings, OnlyTheScriptMovesABarePathToTheDefaultFileSystem) {
  EXPECT_THAT(OpenStorage("hdfs:///t"), FailsWith("'fs.defaultFS'"));
  Configure({{"fs.defaultFS", "hdfs://nn:8020"}});
  EXPECT_EQ(Must(OpenStorage("hdfs:///t"))->location(), "hdfs://nn:8020/t");
  EXPECT_EQ(Must(OpenStorage("/t"))->location(), "/t");
  EXPECT_EQ(Must(OpenStorage("/t", {{"hadoop.fs.defaultFS", "hdfs://other"}}))->location(), "hdfs://other/t");
}

// Hadoop would refuse to read the new content.
TEST_F(Settings, ReplacingALocalFileDropsHadoopsChecksum) {
  const auto storage = Must(OpenStorage(folder + "/t"));
  for (const char* name : {"a", ".a.crc"}) ASSERT_OK(storage->CreateIfAbsent(name, "old", Durability::kUnsynced));
  EXPECT_EQ(Must(storage->List("")).size(), 1);
  ASSERT_OK(storage->Replace("a", "new", Durability::kUnsynced));
  EXPECT_EQ(std::distance(std::filesystem::directory_iterator(folder + "/t"), {}), 1);
}

TEST_F(Settings, SiteFiles) {
  setenv("AGLET_TEST_HOST", "h", 1);
  Write("more.xml", "<configuration><property name='b' value='included'/></configuration>");
  Write(
      "core-site.xml",
      "\xEF\xBB\xBF<?xml version='1.0'?>\r\n<configuration xmlns:xi='http://www.w3.org/2001/XInclude'>\r\n"
      "<property><name> a </name><value>\r\n ${b}/${env.AGLET_TEST_HOST}/${env.AGLET_UNSET:-x}/${c} </value></property>"
      "<property><name>c</name><value>file</value></property><xi:include href='more.xml'/>"
      "<xi:include href='absent.xml'><xi:fallback/></xi:include>"
      "<property><name>loop</name><value>${loop}</value></property>"
      "<property><name>d</name><value>&lt;<!-- no --><![CDATA[&]]>${unknown}</value></property></configuration>");
  EXPECT_EQ(Must(LoadHadoopConfig({{"hadoop.c", "option"}, {"s3.access-key", "k"}, {"path", "p"}})),
            Options({{"a", "included/h/x/option"},
                     {"b", "included"},
                     {"c", "option"},
                     {"d", "<&${unknown}"},
                     {"fs.s3a.access.key", "k"},
                     {"loop", "${loop}"}}));
  Write("more.xml", "<configuration><xi:include href='more.xml'/></configuration>");
  EXPECT_THAT(LoadHadoopConfig({}), FailsWith("includes itself"));
  Write("more.xml", "<configuration><property>");
  EXPECT_THAT(LoadHadoopConfig({}), FailsWith("more.xml is not valid XML"));
  EXPECT_THAT(LoadHadoopConfig({{"hadoop.conf.dir", folder + "/no"}}), FailsWith("'hadoop.conf.dir'"));
}

TEST_F(Settings, NameNodes) {
  EXPECT_EQ(NameNodes("hdfs://nn:8020/t"), "http://nn:9870 http://nn:50070");
  EXPECT_EQ(NameNodes("hdfs://nn/t", {{"hadoop.dfs.namenode.http-address", "web:1"}}), "http://web:1");
  Configure({{"fs.defaultFS", "hdfs://nn:8020"}, {"dfs.namenode.http-address", "web:1"}});
  EXPECT_EQ(NameNodes("hdfs://nn/t"), "http://web:1");
  EXPECT_EQ(NameNodes("hdfs://another:8020/t"), "http://another:1");
  Configure(
      {{"fs.defaultFS", "hdfs://nn"}, {"dfs.http.policy", "HTTPS_ONLY"}, {"dfs.namenode.https-address", "0.0.0.0:2"}});
  EXPECT_EQ(NameNodes("hdfs:///t"), "https://nn:2");
  Configure({{"dfs.ha.namenodes.Lake_1", "x, y"},
             {"dfs.namenode.rpc-address.Lake_1.x", "a:8020"},
             {"dfs.namenode.rpc-address.Lake_1.y", "b:8020"},
             {"dfs.namenode.http-address.Lake_1.x", "0.0.0.0:1"},
             {"dfs.namenode.http-address.Lake_1.y", "b:2"},
             {"dfs.namenode.http-address.single", "c:3"}});
  EXPECT_EQ(NameNodes("hdfs://Lake_1/t"), "http://a:1 http://b:2");
  EXPECT_EQ(NameNodes("hdfs://b:8020/t"), "http://b:2 http://a:1");
  EXPECT_EQ(NameNodes("hdfs://single/t"), "http://c:3");
}

TEST_F(Settings, Buckets) {
  EXPECT_EQ(Bucket("s3://b/t"), "https://b.s3.us-east-1.amazonaws.com/ us-east-1");
  EXPECT_EQ(Bucket("s3://b.c/t", {{"s3.endpoint.region", "cn-north-1"}}),
            "https://s3.cn-north-1.amazonaws.com.cn/b.c/ cn-north-1");
  EXPECT_EQ(Bucket("s3a://b/t", {{"s3.endpoint", "s3-eu-west-1.amazonaws.com"}}),
            "https://b.s3-eu-west-1.amazonaws.com/ eu-west-1");
  Configure({{"fs.s3a.endpoint", "all"},
             {"fs.s3a.bucket.b.endpoint", "http://127.0.0.1:9/"},
             {"fs.oss.endpoint", "oss-cn-hangzhou-internal.aliyuncs.com"}});
  EXPECT_EQ(Bucket("s3a://b/t"), "http://127.0.0.1:9/b/ us-east-1");
  EXPECT_EQ(Bucket("s3a://c/t", {{"s3.path.style.access", "true"}}), "https://all/c/ us-east-1");
  EXPECT_EQ(Bucket("oss://b/t"), "https://b.oss-cn-hangzhou-internal.aliyuncs.com/ cn-hangzhou");
  EXPECT_EQ(Bucket("oss://b.oss-eu-west-1.aliyuncs.com/t"), "https://b.oss-eu-west-1.aliyuncs.com/ eu-west-1");
  EXPECT_THAT(OpenStorage("oss://b.cn-hangzhou.oss-dls.aliyuncs.com/t"), FailsWith("OSS-HDFS"));
  EXPECT_THAT(OpenStorage("s3://c/t", {{"s3.access-key", "k"}}), FailsWith("'s3.secret-key'"));
  EXPECT_THAT(OpenStorage("s3://c/t", {{"s3.encryption.algorithm", "CSE-KMS"}}), FailsWith("CSE-KMS"));
  EXPECT_THAT(OpenStorage("s3://c/t", {{"s3.endpoint", "http://u:secret@h"}}),
              testing::AllOf(FailsWith("'s3.endpoint'"), Not(FailsWith("secret"))));
}

}  // namespace
}  // namespace aglet
