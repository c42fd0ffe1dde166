using System;

namespace Shoal {

/// <summary>The check of an argument.</summary>
internal static class Given {
  internal static T NotNull<T>(T value, string name) {
    if (value == null) throw new ArgumentNullException(name);
    return value;
  }
}

}
