package shoal;

/** A failure in the library, with its message. The process and its models are unharmed. */
public final class ShoalException extends RuntimeException {
  private static final long serialVersionUID = 1;

  /** The kinds of failure, in the order of shoal.h. */
  public enum Status {
    /** The data, or a file, did not allow it. */
    FAILED,
    /** No data could make the request right. */
    WRONG_USAGE,
    /** A GPU cannot do what was asked. */
    DEVICE_FAILED,
    /** The job does not fit in memory. */
    OUT_OF_MEMORY,
    /** The job was stopped before it had a model. */
    INTERRUPTED
  }

  private final Status status;

  ShoalException(int code, String message) {
    super(message);
    Status[] known = Status.values();
    status = code <= known.length ? known[code - 1] : Status.FAILED;
  }

  /** The kind of failure. */
  public Status status() {
    return status;
  }
}
