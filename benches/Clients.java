import java.sql.*;
import java.util.*;
import java.util.concurrent.*;

/** The JDBC side of server.py: `fetch URL SET_UP`, or `crowd URL CLIENTS STATEMENTS`. Prints seconds. */
public class Clients {
  public static void main(String[] words) throws Exception {
    String url = words[1];
    if (words[0].equals("fetch")) {
      try (Connection connection = DriverManager.getConnection(url)) {
        for (String statement : words[2].split(";")) connection.createStatement().execute(statement);
      }
      double best = Double.MAX_VALUE;
      for (int run = 0; run < 3; run++) {
        long start = System.nanoTime();
        read(url, "SELECT * FROM trips", 1, 1_000_000);
        best = Math.min(best, (System.nanoTime() - start) / 1e9);
      }
      System.out.println(best);
      return;
    }
    int clients = Integer.parseInt(words[2]), statements = Integer.parseInt(words[3]);
    Callable<Void> client = () -> read(url, "SELECT port, count(*) FROM sample GROUP BY port", statements, 100);
    ExecutorService threads = Executors.newFixedThreadPool(clients);
    long start = System.nanoTime();
    List<Future<Void>> outcomes = threads.invokeAll(Collections.nCopies(clients, client));
    threads.shutdown();
    for (Future<Void> outcome : outcomes) outcome.get();
    System.out.println((System.nanoTime() - start) / 1e9);
  }

  static Void read(String url, String query, int times, int expectedRows) throws SQLException {
    try (Connection connection = DriverManager.getConnection(url); Statement statement = connection.createStatement()) {
      statement.setFetchSize(10_000);
      for (int time = 0; time < times; time++) {
        ResultSet result = statement.executeQuery(query);
        int rows = 0, columns = result.getMetaData().getColumnCount();
        for (; result.next(); rows++) {
          for (int column = 1; column <= columns; column++) result.getObject(column);
        }
        if (rows != expectedRows) throw new SQLException(rows + " rows from " + query);
      }
    }
    return null;
  }
}
