package shoal;

import com.sun.jna.Pointer;
import java.nio.charset.StandardCharsets;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/** Text as the library takes and gives it, whatever the default charset. */
final class Utf8 {
  private Utf8() {}

  /** With a NUL at its end. Refuses text that would arrive cut short or altered. */
  static byte[] of(String text) {
    if (text.codePoints().anyMatch(c -> c == 0 || Character.getType(c) == Character.SURROGATE))
      throw new IllegalArgumentException("text cannot hold a NUL or half a surrogate pair");
    return text.concat("\0").getBytes(StandardCharsets.UTF_8);
  }

  static byte[] of(Path path) {
    return of(path.toFile().getPath());
  }

  static String read(long text) {
    return new Pointer(text).getString(0, "UTF-8");
  }

  static List<String> readList(long list) {
    Pointer items = new Pointer(list);
    List<String> texts = new ArrayList<>();
    for (long at = 0, text; (text = items.getLong(at)) != 0; at += Long.BYTES)
      texts.add(read(text));
    return Collections.unmodifiableList(texts);
  }
}
