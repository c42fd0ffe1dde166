using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>
/// How far a training job has come. It has two stages: reading the data, and training.
/// </summary>
public sealed class Progress {
  /// <summary>From a shoal_progress, each of whose members has eight bytes.</summary>
  internal Progress(IntPtr progress) {
    Training = Marshal.ReadInt64(progress, 0) != 0;
    Share = BitConverter.Int64BitsToDouble(Marshal.ReadInt64(progress, 8));
    Seconds = BitConverter.Int64BitsToDouble(Marshal.ReadInt64(progress, 16));
    Rows = Marshal.ReadInt64(progress, 24);
    NetsDone = Marshal.ReadInt64(progress, 32);
    Nets = Marshal.ReadInt64(progress, 40);
    Epoch = Marshal.ReadInt64(progress, 48);
    Loss = BitConverter.Int64BitsToDouble(Marshal.ReadInt64(progress, 56));
    Warnings = Utf8.ReadList(Marshal.ReadIntPtr(progress, 64));
  }

  /// <summary>False while the data is being read.</summary>
  public bool Training { get; }

  /// <summary>Of this stage, from 0 to 1.</summary>
  public double Share { get; }

  /// <summary>In this stage.</summary>
  public double Seconds { get; }

  /// <summary>Read, or trained on, in this stage.</summary>
  public long Rows { get; }

  /// <summary>The nets whose training has ended.</summary>
  public long NetsDone { get; }

  /// <summary>All that the job trains.</summary>
  public long Nets { get; }

  /// <summary>The latest that a net has ended, or 0.</summary>
  public long Epoch { get; }

  /// <summary>That net's loss then.</summary>
  public double Loss { get; }

  /// <summary>Those so far that should not wait for the report, which has them too.</summary>
  public IReadOnlyList<string> Warnings { get; }
}

}
