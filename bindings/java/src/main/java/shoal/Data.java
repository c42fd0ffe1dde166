package shoal;

import java.nio.file.Path;
import java.util.List;
import java.util.Objects;

/**
 * Rows for a job: a file, arrays, or a {@link Table}. It holds no native memory. Each job takes its
 * own copy of the arrays as they are when it starts.
 */
public abstract class Data {
  Data() {}

  /** A CSV, EGB or NumPy file, which a job reads as its options say. */
  public static Data file(Path path) {
    byte[] name = Utf8.of(path);
    return new Data() {
      @Override
      long open(Scope scope) {
        return scope.take(table -> Api.shoal_table_open(name, table), Api::shoal_table_free);
      }
    };
  }

  /** Rows of one length: a model's inputs in order, or for a new one the columns x0, x1, ... */
  public static Data of(double[][] inputs) {
    return new ArrayData(inputs, null);
  }

  /** The same, with each row's targets as the columns y0, y1, ... */
  public static Data of(double[][] inputs, double[][] ideals) {
    return new ArrayData(inputs, Objects.requireNonNull(ideals, "ideals"));
  }

  /** A native table, which lasts as long as the scope. */
  abstract long open(Scope scope);

  /** The columns that are known to be targets. */
  List<String> targets() {
    return List.of();
  }
}
