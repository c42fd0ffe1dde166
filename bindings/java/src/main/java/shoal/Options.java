package shoal;

import java.lang.reflect.Array;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.StringJoiner;

/** A job's options, under the command line's names. The job refuses one that it would not use. */
public final class Options {
  // Each value is JSON.
  private final Map<String, String> values = new LinkedHashMap<>();

  /** Starts with none. */
  public Options() {}

  /**
   * Sets an option, or with null unsets it, and returns this object. A value is text, a path, a
   * finite number, a boolean, or an array, collection or map of those.
   */
  public Options set(String name, Object value) {
    Objects.requireNonNull(name, "name");
    if (value == null) {
      values.remove(name);
    } else {
      values.put(name, json(value));
    }
    return this;
  }

  /** The options as a JSON object. */
  @Override
  public String toString() {
    StringJoiner members = new StringJoiner(",", "{", "}");
    values.forEach((name, value) -> members.add(quote(name) + ":" + value));
    return members.toString();
  }

  byte[] utf8() {
    return Utf8.of(toString());
  }

  /** These options, with the columns as `target` if there are some and that is not set. */
  Options orTarget(List<String> columns) {
    if (columns.isEmpty()) return this;
    Options all = new Options().set("target", columns);
    all.values.putAll(values);
    return all;
  }

  private static String json(Object value) {
    if (value instanceof CharSequence || value instanceof Character || value instanceof Path)
      return quote(value.toString());
    if (value instanceof Boolean
        || value instanceof Number && Double.isFinite(((Number) value).doubleValue()))
      return value.toString();
    if (value instanceof Map) {
      Options members = new Options();
      ((Map<?, ?>) value).forEach((name, item) -> members.set(name.toString(), item));
      return members.toString();
    }
    StringJoiner items = new StringJoiner(",", "[", "]");
    if (value instanceof Iterable) {
      for (Object item : (Iterable<?>) value) items.add(json(item));
    } else if (value != null && value.getClass().isArray()) {
      for (int i = 0; i < Array.getLength(value); ++i) items.add(json(Array.get(value, i)));
    } else {
      throw new IllegalArgumentException("an option cannot take " + value);
    }
    return items.toString();
  }

  private static String quote(String text) {
    StringBuilder quoted = new StringBuilder("\"");
    for (char c : text.toCharArray()) {
      // A NUL is left for Utf8 to refuse, since it would cut a file's name short.
      if (c == '"' || c == '\\' || c != 0 && c < ' ') {
        quoted.append(String.format("\\u%04x", (int) c));
      } else {
        quoted.append(c);
      }
    }
    return quoted.append('"').toString();
  }
}
