import java.math.BigDecimal;
import java.sql.*;
import java.util.*;

/** Uses the database `harbour` through Hive's JDBC driver, at each URL that it is given. */
public class JdbcCheck {
  static final String ENDLESS = "SELECT max(hash(a.n, b.n, c.n)) FROM numbers a, numbers b, numbers c";

  public static void main(String[] urls) throws Exception {
    for (String url : urls) {
      try (Connection connection = DriverManager.getConnection(url + "#pier=4", "ann", "any")) {
        values(connection);
        writes(connection);
        metadata(connection.getMetaData());
        stopping(connection.createStatement());
      }
    }
  }

  static void values(Connection connection) throws SQLException {
    expect("harbour", connection.getSchema());
    expect(true, connection.isValid(5));
    PreparedStatement query = connection.prepareStatement("SELECT *, ${pier} FROM trips WHERE id = ?");
    query.setInt(1, 1);
    ResultSet row = query.executeQuery();
    expect(true, row.next());
    expect(new BigDecimal("19.90"), row.getBigDecimal("fare"));
    expect(Timestamp.valueOf("2024-02-29 06:30:00"), row.getTimestamp("berthed"));
    expect("hi", new String((byte[]) row.getObject("raw")));
    expect("Ærø, \"east\"|ab  |{\"deck\":3}|0.1|4", join(row, "name", "code", "crew", "draught", "_c1"));
    ResultSetMetaData columns = row.getMetaData();
    expect("trips.fare 9 2", columns.getColumnLabel(8) + " " + columns.getPrecision(8) + " " + columns.getScale(8));
    expect(25000, rows(connection.createStatement().executeQuery("SELECT n FROM numbers"), "n").size());
  }

  static void writes(Connection connection) throws SQLException {
    Statement statement = connection.createStatement();
    expect(false, statement.execute("CREATE TEMPORARY TABLE scratch (n int)"));
    expect(2, statement.executeUpdate("INSERT INTO scratch VALUES (1), (2)"));
    expect("42S02", failure(() -> statement.execute("SELECT * FROM missing")).getSQLState());
    statement.execute("DROP TABLE scratch");
  }

  static void metadata(DatabaseMetaData catalog) throws SQLException {
    expect("Apache Hive 4", catalog.getDatabaseProductName() + " " + catalog.getDatabaseMajorVersion());
    expect(true, catalog.getSQLKeywords().contains("LATERAL"));
    expect("[]", rows(catalog.getCatalogs(), "TABLE_CAT").toString());
    expect("[harbour]", rows(catalog.getSchemas(null, "h%"), "TABLE_SCHEM").toString());
    expect("[TABLE, VIEW, MATERIALIZED_VIEW]", rows(catalog.getTableTypes(), "TABLE_TYPE").toString());
    ResultSet tables = catalog.getTables(null, "harbour", "%", new String[] {"TABLE"});
    expect("[boats|the fleet, trips|null]", rows(tables, "TABLE_NAME", "REMARKS").toString());
    ResultSet columns = catalog.getColumns(null, "harbour", "tr_ps", "%e");
    expect(
        "[fare|DECIMAL|3|9|8, name|STRING|12|2147483647|9, code|CHAR|1|4|10, line|STRING|12|2147483647|18]",
        rows(columns, "COLUMN_NAME", "TYPE_NAME", "DATA_TYPE", "COLUMN_SIZE", "ORDINAL_POSITION").toString());
    expect("[json_read|1, json_tuple|2]", rows(catalog.getFunctions(null, null, "json\\_%"), "FUNCTION_NAME", "FUNCTION_TYPE").toString());
    expect(true, rows(catalog.getTypeInfo(), "TYPE_NAME", "PRECISION").contains("BIGINT|19"));
    expect("[id|1]", rows(catalog.getPrimaryKeys(null, "harbour", "boats"), "COLUMN_NAME", "KEY_SEQ").toString());
    ResultSet references = catalog.getCrossReference(null, "harbour", "boats", null, "harbour", "trips");
    expect("[by_boat|id|id]", rows(references, "FK_NAME", "PKCOLUMN_NAME", "FKCOLUMN_NAME").toString());
  }

  static void stopping(Statement statement) throws SQLException {
    statement.setQueryTimeout(1);
    expect(SQLTimeoutException.class, failure(() -> statement.executeQuery(ENDLESS).next()).getClass());
  }

  interface Action {
    void run() throws SQLException;
  }

  static SQLException failure(Action action) {
    try {
      action.run();
    } catch (SQLException expected) {
      return expected;
    }
    throw new AssertionError("no failure");
  }

  static List<String> rows(ResultSet result, String... columns) throws SQLException {
    List<String> rows = new ArrayList<>();
    while (result.next()) rows.add(join(result, columns));
    return rows;
  }

  static String join(ResultSet row, String... columns) throws SQLException {
    StringJoiner joined = new StringJoiner("|");
    for (String column : columns) joined.add(row.getString(column));
    return joined.toString();
  }

  static void expect(Object expected, Object found) {
    if (!expected.equals(found)) throw new AssertionError("expected " + expected + ", found " + found);
  }
}
