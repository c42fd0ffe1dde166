package shoal;

import com.sun.jna.Native;
import com.sun.jna.Pointer;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.List;
import java.util.function.LongConsumer;
import java.util.function.ToIntFunction;

/** All that one call holds of the library's. It is let go of when the call ends, latest first. */
final class Scope implements AutoCloseable {
  private final Deque<Runnable> releases = new ArrayDeque<>();

  long use(Handle handle) {
    long address = handle.acquire();
    releases.push(handle::release);
    return address;
  }

  /** Room for a result, which is freed whatever the status. */
  long[] result(LongConsumer free) {
    long[] result = {0};
    releases.push(() -> free.accept(result[0]));
    return result;
  }

  /** The one result of a call that must succeed. */
  long take(ToIntFunction<long[]> call, LongConsumer free) {
    long[] result = result(free);
    Api.check(call.applyAsInt(result));
    return result[0];
  }

  String takeText(ToIntFunction<long[]> call) {
    return Utf8.read(take(call, Api::shoal_free));
  }

  List<String> takeList(ToIntFunction<long[]> call) {
    return Utf8.readList(take(call, Api::shoal_free));
  }

  long allocate(long bytes) {
    long[] memory = result(Native::free);
    memory[0] = Native.malloc(Math.max(bytes, 1));
    if (memory[0] == 0) throw new OutOfMemoryError("no native memory for " + bytes + " bytes");
    return memory[0];
  }

  long copy(String text) {
    byte[] bytes = Utf8.of(text);
    long copy = allocate(bytes.length);
    new Pointer(copy).write(0, bytes, 0, bytes.length);
    return copy;
  }

  @Override
  public void close() {
    while (!releases.isEmpty()) releases.pop().run();
  }
}
