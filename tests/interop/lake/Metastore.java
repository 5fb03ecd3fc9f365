import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.hive.metastore.HiveMetaStore;
import org.apache.hadoop.hive.metastore.IHMSHandler;
import org.apache.hadoop.hive.metastore.RetryingHMSHandler;
import org.apache.hadoop.hive.metastore.api.ThriftHiveMetastore;
import org.apache.thrift.server.TThreadPoolServer;
import org.apache.thrift.transport.TServerSocket;

/** The metastore of Hive 2 or 3 on a port of loopback. Their own main classes listen on every address. */
public class Metastore {
  public static void main(String[] args) throws Exception {
    // Hive 2 wants a HiveConf, and Hive 3 a plain Configuration.
    Class<?> kind = Class.forName(args[1]);
    Configuration settings = (Configuration) kind.newInstance();
    System.getProperties().forEach((key, value) -> settings.set(key.toString(), value.toString()));
    Object base =
        HiveMetaStore.HMSHandler.class.getConstructor(String.class, kind, boolean.class).newInstance("test", settings, false);
    IHMSHandler handler =
        (IHMSHandler) RetryingHMSHandler.class.getMethod("getProxy", kind, IHMSHandler.class, boolean.class)
            .invoke(null, settings, base, false);
    TServerSocket socket = new TServerSocket(new InetSocketAddress("127.0.0.1", Integer.parseInt(args[0])));
    new TThreadPoolServer(new TThreadPoolServer.Args(socket).processor(new ThriftHiveMetastore.Processor<>(handler))).serve();
  }
}
