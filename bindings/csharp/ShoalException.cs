using System;

namespace Shoal {

/// <summary>The kinds of failure, with the values of shoal.h.</summary>
public enum Status {
  /// <summary>The data, or a file, did not allow it.</summary>
  Failed = 1,
  /// <summary>No data could make the request right.</summary>
  WrongUsage = 2,
  /// <summary>A GPU cannot do what was asked.</summary>
  DeviceFailed = 3,
  /// <summary>The job does not fit in memory.</summary>
  OutOfMemory = 4,
  /// <summary>The job was stopped before it had a model.</summary>
  Interrupted = 5,
}

/// <summary>
/// A failure in the library, with its message. The process and its models are unharmed.
/// </summary>
public sealed class ShoalException : Exception {
  internal ShoalException(Status status, string message) : base(message) {
    Status = status;
  }

  /// <summary>The kind of failure.</summary>
  public Status Status { get; }
}

}
