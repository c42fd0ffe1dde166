using System;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>
/// A native object. It is freed once it is disposed of or unreachable, and no call is using it.
/// </summary>
internal sealed class Handle : SafeHandle {
  private readonly string name;
  private readonly Action<IntPtr> free;
  // A SafeHandle by itself admits new calls for as long as any is under way.
  private volatile bool disposed;

  internal Handle(IntPtr address, string name, Action<IntPtr> free) : base(IntPtr.Zero, true) {
    this.name = name;
    this.free = free;
    SetHandle(address);
  }

  public override bool IsInvalid => handle == IntPtr.Zero;

  /// <summary>The address, which stays valid until DangerousRelease.</summary>
  internal IntPtr Acquire() {
    if (disposed) throw new ObjectDisposedException(name);
    bool added = false;
    DangerousAddRef(ref added);
    return handle;
  }

  protected override void Dispose(bool disposing) {
    disposed = true;
    base.Dispose(disposing);
  }

  protected override bool ReleaseHandle() {
    free(handle);
    return true;
  }
}

}
