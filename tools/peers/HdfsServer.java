import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A new NameNode and DataNode in one JVM, which starts in a third of the time that their own commands take. */
public class HdfsServer {
  public static void main(String[] arguments) {
    try {
      start(new HdfsConfiguration());
      System.out.println("HDFS is ready");
    } catch (Throwable error) {
      error.printStackTrace();
      System.exit(1);
    }
  }

  private static void start(Configuration configuration) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    NameNode.format(configuration);
    NameNode nameNode = new NameNode(configuration);
    DataNode.createDataNode(new String[0], configuration);
    while (nameNode.getNamesystem().getNumLiveDataNodes() == 0 || nameNode.getNamesystem().getCapacityTotal() == 0) {
      Thread.sleep(50);
    }
    FileSystem files = FileSystem.get(configuration);
    files.setPermission(new Path("/"), new FsPermission("777"));
    files.mkdirs(new Path("/private"), new FsPermission("700"));
  }
}
