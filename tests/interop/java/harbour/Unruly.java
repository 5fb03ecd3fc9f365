package harbour;

import java.io.*;
import java.lang.management.ManagementFactory;
import java.nio.file.*;
import org.apache.hadoop.hive.ql.exec.UDF;

/** Does what its argument says. */
public class Unruly extends UDF {
  public String evaluate(String deed) throws Exception {
    String process = ManagementFactory.getRuntimeMXBean().getName().split("@")[0];
    switch (deed) {
      case "throw":
        throw new IllegalStateException("aground", new IOException("low tide"));
      case "print":
        System.out.println("noise");
        new FileOutputStream(FileDescriptor.out).write("more noise\n".getBytes());
        return "input " + System.in.read();
      case "exit":
        System.exit(3);
      case "spin":
        System.err.println("spinning in " + process);
        while (true) {
          java.util.concurrent.locks.LockSupport.park();
        }
      default:
        return new String(Files.readAllBytes(Paths.get(deed)));
    }
  }
}
