using System;
using System.IO;
using System.Reflection;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>Has the imports of Api use a given file. Each runtime has its own way to
/// that.</summary>
internal static class Loader {
  private static readonly object Gate = new object();
  private static IntPtr library;

  internal static void Use(string path) {
    if (!File.Exists(path)) throw Refusal(path);
    path = Path.GetFullPath(path);
    // It is not in .NET Standard 2.0.
    Type native = Type.GetType("System.Runtime.InteropServices.NativeLibrary");
    lock (Gate) {
      if (library != IntPtr.Zero) return;
      if (Type.GetType("Mono.Runtime") != null) {
        mono_dllmap_insert(IntPtr.Zero, Utf8.Of(Api.Library), null, Utf8.Of(path), null);
      } else if (native != null) {
        UseInCore(native, path);
      } else {
        // .NET Framework takes a library of that name which is loaded already.
        library = LoadLibraryW(path);
        if (library == IntPtr.Zero) throw Refusal(path);
      }
    }
  }

  private static void UseInCore(Type native, string path) {
    try {
      library = (IntPtr)native.GetMethod("Load", new[] { typeof(string) })
                    .Invoke(null, new object[] { path });
    } catch (TargetInvocationException error) {
      throw Refusal(path, error.InnerException);
    }
    MethodInfo register = native.GetMethod("SetDllImportResolver");
    Func < string, Assembly, DllImportSearchPath ?, IntPtr > resolve = Resolve;
    Delegate resolver =
        Delegate.CreateDelegate(register.GetParameters()[1].ParameterType, resolve.Method);
    register.Invoke(null, new object[] { typeof(Loader).Assembly, resolver });
  }

  private static IntPtr Resolve(string name, Assembly assembly,
                                DllImportSearchPath? search) => name == Api.Library ? library
                                                                                    : IntPtr.Zero;

  private static Exception Refusal(string path, Exception cause = null) =>
      new DllNotFoundException($"SHOAL_LIBRARY is {path}, which cannot be loaded", cause);

  [DllImport("__Internal")]
  private static extern void mono_dllmap_insert(IntPtr assembly, byte[] name, byte[] function,
                                                byte[] file, byte[] target);
  [DllImport("kernel32", CharSet = CharSet.Unicode)]
  private static extern IntPtr LoadLibraryW(string path);
}

}
