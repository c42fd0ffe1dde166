using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>
/// All that one call holds of the library's. It is let go of when the call ends, latest first.
/// </summary>
internal sealed class Scope : IDisposable {
  private readonly Stack<Action> releases = new Stack<Action>();

  internal IntPtr Use(Handle handle) {
    IntPtr address = handle.Acquire();
    releases.Push(handle.DangerousRelease);
    return address;
  }

  /// <summary>Takes a result, which is freed whatever the status.</summary>
  internal IntPtr Own(IntPtr result, Action<IntPtr> free) {
    releases.Push(() => free(result));
    return result;
  }

  /// <summary>The same for the one result of a call that must have succeeded.</summary>
  internal IntPtr Take(Status status, IntPtr result, Action<IntPtr> free) {
    Own(result, free);
    Api.Check(status);
    return result;
  }

  internal string TakeText(Status status, IntPtr text) {
    return Utf8.Read(Take(status, text, Api.shoal_free));
  }

  internal IReadOnlyList<string> TakeList(Status status, IntPtr list) {
    return Utf8.ReadList(Take(status, list, Api.shoal_free));
  }

  internal IntPtr Allocate(long bytes) {
    return Own(Marshal.AllocHGlobal(new IntPtr(bytes)), Marshal.FreeHGlobal);
  }

  internal IntPtr Copy(string text) {
    byte[] bytes = Utf8.Of(text);
    IntPtr copy = Allocate(bytes.Length);
    Marshal.Copy(bytes, 0, copy, bytes.Length);
    return copy;
  }

  public void Dispose() {
    while (releases.Count > 0) releases.Pop()();
  }
}

}
