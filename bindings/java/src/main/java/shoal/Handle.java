package shoal;

import java.lang.ref.Cleaner;
import java.lang.ref.Reference;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.function.LongConsumer;

/** A native object. It is freed once it is closed or unreachable, and no call is using it. */
final class Handle {
  private static final Cleaner CLEANER = Cleaner.create();

  private final long address;
  private final String name;
  // The owner counts as one.
  private final AtomicInteger users;
  private final Runnable release;
  private final Cleaner.Cleanable owner;
  private volatile boolean closed;

  Handle(long address, String name, LongConsumer free) {
    AtomicInteger users = new AtomicInteger(1);
    this.address = address;
    this.name = name;
    this.users = users;
    // It must not refer to this object, which would then always be reachable.
    release = () -> {
      if (users.decrementAndGet() == 0) free.accept(address);
    };
    owner = CLEANER.register(this, release);
  }

  /** The address, which stays valid until {@link #release}. */
  long acquire() {
    if (closed || users.getAndUpdate(count -> count == 0 ? 0 : count + 1) == 0)
      throw new IllegalStateException("the " + name + " is closed");
    Reference.reachabilityFence(this);
    return address;
  }

  void release() {
    release.run();
  }

  void close() {
    closed = true;
    owner.clean();
  }
}
