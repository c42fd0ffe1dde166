package shoal;

import java.util.ArrayList;
import java.util.List;

/** A model's answers. It holds no native memory. */
public final class Prediction {
  private final Table table;
  private final List<String> warnings;

  Prediction(Scope scope, long table, long report) {
    this.table = Table.read(scope, table);
    warnings = Report.warningsOf(scope, report);
  }

  /** The columns that the program would write. NaN or "" stands where there is no answer. */
  public Table table() {
    return table;
  }

  /** A new copy of the columns of numbers, row by row: outputs, probabilities or quantiles. */
  public double[][] values() {
    List<double[]> columns = new ArrayList<>();
    for (String name : table.names()) {
      if (!table.holdsText(name)) columns.add(table.numbers(name));
    }
    double[][] rows = new double[table.rows()][columns.size()];
    for (int row = 0; row < rows.length; ++row) {
      for (int i = 0; i < columns.size(); ++i) rows[row][i] = columns.get(i)[row];
    }
    return rows;
  }

  /** Rules that had to be applied, and rows that got no answer. Show them to the user. */
  public List<String> warnings() {
    return warnings;
  }
}
