package datafusion.hive;

import java.io.IOException;
import java.io.OutputStream;
import java.lang.reflect.InvocationTargetException;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.LinkedBlockingQueue;

/** One instance of a function, with a thread of its own. Every request gets one reply, and so does the closing. */
final class Channel implements Runnable {
  /** The first byte of a reply. */
  private static final int DONE = 0, FAILED = 1, LACKS_CLASS = 2;
  private static final int SHOWN_CAUSES = 8, SHOWN_FRAMES = 6;
  private static final byte[] CLOSING = new byte[0];

  /** Unwinds whatever waits for a request. It is an Error, so that a function's own handlers let it pass. */
  static final class Closed extends Error {}

  private final int number;
  private final OutputStream replies;
  private final BlockingQueue<byte[]> requests = new LinkedBlockingQueue<>();
  private boolean isClosed;
  private Instance instance;

  private Channel(int number, OutputStream replies) {
    this.number = number;
    this.replies = replies;
  }

  static Channel start(int number, OutputStream replies) {
    Channel channel = new Channel(number, replies);
    new Thread(channel, "function-" + number).start();
    return channel;
  }

  void deliver(byte[] request) {
    requests.add(request);
  }

  void close() {
    requests.add(CLOSING);
  }

  static Output reply() {
    return new Output().putByte(DONE);
  }

  /** Answers the last request, and waits for the next. */
  Input exchange(Output reply) {
    if (!isClosed) {
      send(reply);
    }
    return receive();
  }

  @Override
  public void run() {
    try {
      Output failure = serve();
      while (true) {
        exchange(failure);
      }
    } catch (Closed closed) {
      release();
      send(reply());
    } catch (Throwable fault) {
      // Someone would wait for a reply for ever.
      fault.printStackTrace();
      Runtime.getRuntime().halt(1);
    }
  }

  /** Returns only after a failure, with its report. */
  private Output serve() {
    try {
      Input request = receive();
      Output reply = reply();
      instance = Instance.open(request, reply, this);
      while (true) {
        request = exchange(reply);
        reply = instance.answer(request);
      }
    } catch (Throwable failure) {
      if (failure instanceof OutOfMemoryError) {
        instance = null;
      }
      return report(failure);
    }
  }

  private void release() {
    try {
      if (instance != null) {
        instance.close();
      }
    } catch (Closed unwanted) {
      // A table function had more rows.
    } catch (Throwable failure) {
      failure.printStackTrace();
    }
  }

  private Input receive() {
    while (!isClosed) {
      try {
        byte[] request = requests.take();
        if (request != CLOSING) {
          return new Input(request);
        }
        isClosed = true;
      } catch (InterruptedException byTheFunction) {
        // It means nothing to us.
      }
    }
    throw new Closed();
  }

  private void send(Output reply) {
    Output header = new Output().putInt(number).putInt(reply.size());
    try {
      synchronized (replies) {
        header.writeTo(replies);
        reply.writeTo(replies);
      }
    } catch (IOException ended) {
      // The main thread sees that too, and exits.
    }
  }

  /** Each cause, and where the last one was thrown. */
  private static Output report(Throwable failure) {
    StringBuilder text = new StringBuilder();
    Throwable last = failure;
    boolean lacksClass = false;
    int causes = 0;
    for (Throwable cause = failure; cause != null && causes++ < SHOWN_CAUSES; cause = cause.getCause()) {
      last = cause;
      lacksClass |= cause instanceof NoClassDefFoundError;
      String words = cause instanceof Refusal ? cause.getMessage() : cause.toString();
      if (!(cause instanceof InvocationTargetException) && text.indexOf(words) < 0) {
        text.append(text.length() > 0 ? "; caused by " : "").append(words);
      }
    }
    StackTraceElement[] frames = lacksClass ? new StackTraceElement[0] : last.getStackTrace();
    for (int depth = 0; depth < Math.min(frames.length, SHOWN_FRAMES) && !isOurs(frames[depth]); depth++) {
      text.append("\n  at ").append(frames[depth]);
    }
    return new Output().putByte(lacksClass ? LACKS_CLASS : FAILED).putString(text.toString());
  }

  private static boolean isOurs(StackTraceElement frame) {
    return frame.getClassName().matches("(datafusion\\.hive|sun\\.reflect|jdk\\.internal\\.reflect)\\..*");
  }
}
