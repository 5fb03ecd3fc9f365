package datafusion.hive;

import java.io.BufferedInputStream;
import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.DataInputStream;
import java.io.File;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.io.PrintStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
import java.util.Comparator;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/**
 * The helper process. Its standard input is a socket, which carries frames both ways, so nothing that a function
 * prints can get among them. A frame is a channel's number, a length and so many bytes.
 */
public final class Helper {
  /** In place of a length: the channel is no longer needed. */
  private static final int CLOSE = -1;
  private static final long SHUTDOWN_MILLIS = 2000;

  public static void main(String[] words) {
    try {
      System.setIn(new ByteArrayInputStream(new byte[0]));
      startLoggingQuietly();
      dispatch();
    } catch (IOException ended) {
      // The socket closes when the other side is done, or has died.
    } catch (Throwable fault) {
      fault.printStackTrace();
    } finally {
      exit(Paths.get(words[0]));
    }
  }

  private static void dispatch() throws IOException {
    DataInputStream requests = new DataInputStream(new BufferedInputStream(new FileInputStream(FileDescriptor.in)));
    OutputStream replies = new FileOutputStream(FileDescriptor.in);
    Map<Integer, Channel> channels = new HashMap<>();
    while (true) {
      int number = Integer.reverseBytes(requests.readInt());
      int length = Integer.reverseBytes(requests.readInt());
      Channel channel = channels.computeIfAbsent(number, unknown -> Channel.start(number, replies));
      if (length == CLOSE) {
        channels.remove(number).close();
      } else {
        byte[] request = new byte[length];
        requests.readFully(request);
        channel.deliver(request);
      }
    }
  }

  /** SLF4J complains unless it finds exactly one logging library, and Hive with Hadoop has two. */
  private static void startLoggingQuietly() {
    PrintStream errors = System.err;
    System.setErr(new PrintStream(new ByteArrayOutputStream()));
    try {
      Class.forName("org.slf4j.LoggerFactory").getMethod("getILoggerFactory").invoke(null);
    } catch (ReflectiveOperationException | LinkageError absent) {
      // The first class that needs it reports that.
    } finally {
      System.setErr(errors);
    }
  }

  /** Shutdown hooks run, but cannot keep the process alive. */
  private static void exit(Path directory) {
    try {
      new Thread(Helper::haltSoon).start();
      try (Stream<Path> paths = Files.walk(directory)) {
        paths.sorted(Comparator.reverseOrder()).map(Path::toFile).forEach(File::delete);
      }
    } catch (IOException gone) {
      // The other side removes it too.
    } finally {
      System.exit(0);
    }
  }

  private static void haltSoon() {
    try {
      Thread.sleep(SHUTDOWN_MILLIS);
    } catch (InterruptedException sooner) {
      // Then at once.
    }
    Runtime.getRuntime().halt(0);
  }
}
