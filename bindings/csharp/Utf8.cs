using System;
using System.Collections.Generic;
using System.Runtime.InteropServices;
using System.Text;

namespace Shoal {

/// <summary>Text as the library takes and gives it, whatever the default encoding.</summary>
internal static class Utf8 {
  private static readonly Encoding Strict = new UTF8Encoding(false, throwOnInvalidBytes: true);

  /// <summary>With a NUL at its end. Refuses text that would arrive cut short or
  /// altered.</summary>
  internal static byte[] Of(string text) {
    if (Given.NotNull(text, nameof(text)).IndexOf('\0') >= 0)
      throw new ArgumentException("text cannot hold a NUL");
    return Strict.GetBytes(text + "\0");
  }

  internal static string Read(IntPtr text) {
    int length = 0;
    while (Marshal.ReadByte(text, length) != 0) ++length;
    var bytes = new byte[length];
    Marshal.Copy(text, bytes, 0, length);
    return Encoding.UTF8.GetString(bytes);
  }

  internal static IReadOnlyList<string> ReadList(IntPtr list) {
    var texts = new List<string>();
    for (IntPtr text; (text = Marshal.ReadIntPtr(list)) != IntPtr.Zero; list += IntPtr.Size)
      texts.Add(Read(text));
    return texts.AsReadOnly();
  }
}

}
