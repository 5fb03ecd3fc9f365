import java.io.File;
import org.apache.commons.io.FileUtils;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.ha.HAServiceProtocol.RequestSource;
import org.apache.hadoop.ha.HAServiceProtocol.StateChangeRequestInfo;
import org.apache.hadoop.hdfs.HdfsConfiguration;
import org.apache.hadoop.hdfs.server.datanode.DataNode;
import org.apache.hadoop.hdfs.server.namenode.NameNode;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** The nameservice `lake` in one process: a standby NameNode, an active one and a DataNode. Hdfs FOLDER PORT PORT */
public class Hdfs {
  static Configuration common(String[] arguments) {
    Configuration conf = new HdfsConfiguration();
    conf.set("fs.defaultFS", "hdfs://lake");
    conf.set("dfs.nameservices", "lake");
    conf.set("dfs.ha.namenodes.lake", "nn1,nn2");
    for (int number = 1; number <= 2; number++) {
      conf.set("dfs.namenode.rpc-address.lake.nn" + number, "127.0.0.1:" + arguments[number]);
      conf.set("dfs.namenode.http-address.lake.nn" + number, "127.0.0.1:0");
    }
    conf.set("dfs.namenode.shared.edits.dir", "file://" + arguments[0] + "/edits");
    conf.set("dfs.ha.standby.checkpoints", "false");
    conf.set("dfs.replication", "1");
    conf.set("dfs.datanode.data.dir", "file://" + arguments[0] + "/data");
    conf.set("dfs.datanode.hostname", "127.0.0.1");
    for (String address : new String[] {"address", "ipc.address", "http.address"}) {
      conf.set("dfs.datanode." + address, "127.0.0.1:0");
    }
    return conf;
  }

  static Configuration of(String nameNode, String[] arguments) {
    Configuration conf = common(arguments);
    conf.set("dfs.nameservice.id", "lake");
    conf.set("dfs.ha.namenode.id", nameNode);
    conf.set("dfs.namenode.name.dir", "file://" + arguments[0] + "/" + nameNode);
    return conf;
  }

  static void start(String[] arguments) throws Exception {
    DefaultMetricsSystem.setMiniClusterMode(true);
    NameNode.format(of("nn1", arguments));
    FileUtils.copyDirectory(new File(arguments[0], "nn1"), new File(arguments[0], "nn2"));
    NameNode.createNameNode(new String[0], of("nn1", arguments));
    NameNode active = NameNode.createNameNode(new String[0], of("nn2", arguments));
    active.getRpcServer().transitionToActive(new StateChangeRequestInfo(RequestSource.REQUEST_BY_USER));
    DataNode.createDataNode(new String[0], common(arguments));
    while (active.getNamesystem().getCapacityRemaining() == 0) {
      Thread.sleep(100);
    }
  }

  public static void main(String[] arguments) {
    try {
      start(arguments);
      System.out.println("HDFS is ready");
    } catch (Throwable failure) {
      failure.printStackTrace();
      System.exit(1);
    }
  }
}
