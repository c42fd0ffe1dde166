package shoal;

import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;

/**
 * Named columns of one length, each of numbers or of text. It keeps and gives the arrays
 * themselves.
 */
public final class Table extends Data {
  // Each is a double[] or a String[].
  private final Map<String, Object> columns = new LinkedHashMap<>();
  private int rows;

  /** Starts with no columns. */
  public Table() {}

  /** Adds a column, in which NaN is a missing value, and returns this table. */
  public Table add(String name, double[] numbers) {
    return add(name, numbers, numbers.length);
  }

  /** Adds a column, in which null or "" is a missing value, and returns this table. */
  public Table add(String name, String[] text) {
    return add(name, text, text.length);
  }

  /** The length of each column. */
  public int rows() {
    return rows;
  }

  /** The columns' names, in order. */
  public List<String> names() {
    return List.copyOf(columns.keySet());
  }

  /** Whether a column holds text and not numbers. */
  public boolean holdsText(String name) {
    if (!columns.containsKey(name))
      throw new IllegalArgumentException("the table has no column '" + name + "', only " + names());
    return columns.get(name) instanceof String[];
  }

  /** A column of numbers. */
  public double[] numbers(String name) {
    if (holdsText(name)) throw new IllegalArgumentException("column '" + name + "' holds text");
    return (double[]) columns.get(name);
  }

  /** A column of text. */
  public String[] text(String name) {
    if (!holdsText(name)) throw new IllegalArgumentException("column '" + name + "' holds numbers");
    return (String[]) columns.get(name);
  }

  private Table add(String name, Object column, int length) {
    if (columns.containsKey(Objects.requireNonNull(name, "name")))
      throw new IllegalArgumentException("the table already has a column '" + name + "'");
    if (!columns.isEmpty() && length != rows)
      throw new IllegalArgumentException("column '" + name + "' has " + length
                                         + " rows, but the table has " + rows);
    columns.put(name, column);
    rows = length;
    return this;
  }

  @Override
  long open(Scope scope) {
    long table = scope.take(Api::shoal_table_create, Api::shoal_table_free);
    for (String name : columns.keySet()) {
      if (holdsText(name)) {
        writeText(table, name, text(name));
      } else {
        double[] values = numbers(name);
        Api.check(
            Api.shoal_table_add_numbers(table, Utf8.of(name), Api.FLOAT64, values, values.length));
      }
    }
    return table;
  }

  private static void writeText(long table, String name, String[] column) {
    Map<String, Integer> seen = new HashMap<>();
    int[] codes = new int[column.length];
    for (int row = 0; row < codes.length; ++row) {
      String text = column[row];
      codes[row] = text == null ? -1 : seen.computeIfAbsent(text, unseen -> seen.size());
    }
    try (Scope scope = new Scope()) {
      long[] texts = new long[seen.size()];
      seen.forEach((text, code) -> texts[code] = scope.copy(text));
      Api.check(
          Api.shoal_table_add_text(table, Utf8.of(name), texts, texts.length, codes, codes.length));
    }
  }

  static Table read(Scope scope, long table) {
    long[] count = {0};
    Api.check(Api.shoal_table_rows(table, count));
    int rows = Math.toIntExact(count[0]);
    Table copy = new Table();
    for (String name : scope.takeList(names -> Api.shoal_table_names(table, names))) {
      byte[] key = Utf8.of(name);
      int[] holdsText = {0};
      Api.check(Api.shoal_table_holds_text(table, key, holdsText));
      if (holdsText[0] != 0) {
        int[] codes = new int[rows];
        List<String> texts =
            scope.takeList(list -> Api.shoal_table_text(table, key, list, codes, rows));
        String[] column = new String[rows];
        for (int row = 0; row < rows; ++row) column[row] = texts.get(codes[row]);
        copy.add(name, column);
      } else {
        double[] column = new double[rows];
        Api.check(Api.shoal_table_numbers(table, key, column, rows));
        copy.add(name, column);
      }
    }
    return copy;
  }
}
