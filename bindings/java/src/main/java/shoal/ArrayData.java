package shoal;

import com.sun.jna.Pointer;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/** Rows of inputs, and perhaps of ideals. */
final class ArrayData extends Data {
  private final double[][] inputs;
  private final double[][] ideals;
  private final int width;
  private final List<String> targets = new ArrayList<>();

  ArrayData(double[][] inputs, double[][] ideals) {
    this.inputs = Objects.requireNonNull(inputs, "inputs").clone();
    this.ideals = ideals == null ? null : ideals.clone();
    width = widthOf(this.inputs, "inputs");
    if (ideals == null) return;
    if (ideals.length != inputs.length)
      throw new IllegalArgumentException("the inputs have " + inputs.length
                                         + " rows, but the ideals " + ideals.length);
    int count = widthOf(this.ideals, "ideals");
    for (int i = 0; i < count; ++i) targets.add("y" + i);
  }

  private static int widthOf(double[][] rows, String name) {
    for (int i = 0; i < rows.length; ++i) {
      if (rows[i] == null)
        throw new IllegalArgumentException("row " + i + " of the " + name + " is null");
      if (rows[i].length != rows[0].length)
        throw new IllegalArgumentException("row " + i + " of the " + name
                                           + " is not as long as row 0");
    }
    if (rows.length == 0 || rows[0].length == 0)
      throw new IllegalArgumentException("the " + name + " are empty");
    return rows[0].length;
  }

  @Override
  long open(Scope scope) {
    int rows = inputs.length;
    long stride = (long) width * Double.BYTES;
    long values = scope.allocate(Math.multiplyExact(stride, rows));
    Pointer copy = new Pointer(values);
    for (int row = 0; row < rows; ++row) copy.write(row * stride, inputs[row], 0, width);
    long[] shape = {rows, width};
    long table = scope.take(
        view -> Api.shoal_table_view(Api.FLOAT64, values, shape, 2, view), Api::shoal_table_free);
    for (int i = 0; i < targets.size(); ++i) {
      double[] column = new double[rows];
      for (int row = 0; row < rows; ++row) column[row] = ideals[row][i];
      Api.check(
          Api.shoal_table_add_numbers(table, Utf8.of(targets.get(i)), Api.FLOAT64, column, rows));
    }
    return table;
  }

  @Override
  List<String> targets() {
    return targets;
  }
}
