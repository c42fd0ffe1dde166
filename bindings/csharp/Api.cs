using System;
using System.Runtime.CompilerServices;
using System.Runtime.InteropServices;

namespace Shoal {

/// <summary>What the binding uses of shoal.h.</summary>
internal static class Api {
  internal const int Float64 = 0;

  // The runtime adds .so, .dylib or .dll.
  internal const string Library = "libshoal";

  private static volatile bool loaded;

  /// <summary>
  /// Brings in SHOAL_LIBRARY, if that is set. Mono binds an import when it compiles the method
  /// that calls it, so this must have run before such a method is entered.
  /// </summary>
  internal static void Load() {
    if (loaded) return;
    string path = Environment.GetEnvironmentVariable("SHOAL_LIBRARY");
    if (!string.IsNullOrEmpty(path)) Loader.Use(path);
    SetLanguage();
    loaded = true;
  }

  [MethodImpl(MethodImplOptions.NoInlining)]
  private static void SetLanguage() => Check(shoal_set_language(Utf8.Of("csharp")));

  /// <summary>Must follow the call at once, since the message is the thread's latest.</summary>
  internal static void Check(Status status) {
    if (status != 0) throw new ShoalException(status, Utf8.Read(shoal_message()));
  }

  internal delegate Status Creator(out IntPtr created);

  /// <summary>For a call that may be a program's first.</summary>
  internal static IntPtr Create(Creator create) {
    Load();
    Check(create(out IntPtr created));
    return created;
  }

  [UnmanagedFunctionPointer(CallingConvention.Cdecl)]
  internal delegate int Monitor(IntPtr progress, IntPtr context);

  [DllImport(Library)]
  private static extern IntPtr shoal_message();
  [DllImport(Library)]
  private static extern Status shoal_set_language(byte[] language);
  [DllImport(Library)]
  internal static extern void shoal_free(IntPtr memory);

  [DllImport(Library)]
  internal static extern Status shoal_table_create(out IntPtr table);
  [DllImport(Library)]
  internal static extern Status shoal_table_open(byte[] path, out IntPtr table);
  [DllImport(Library)]
  internal static extern Status shoal_table_view(int type, IntPtr values, long[] shape, long axes,
                                                 out IntPtr table);
  [DllImport(Library)]
  internal static extern void shoal_table_free(IntPtr table);
  [DllImport(Library)]
  internal static extern Status shoal_table_add_numbers(IntPtr table, byte[] name, int type,
                                                        double[] values, long rows);
  [DllImport(Library)]
  internal static extern Status shoal_table_add_text(IntPtr table, byte[] name, IntPtr[] texts,
                                                     long textCount, int[] codes, long rows);
  [DllImport(Library)]
  internal static extern Status shoal_table_rows(IntPtr table, out long rows);
  [DllImport(Library)]
  internal static extern Status shoal_table_names(IntPtr table, out IntPtr names);
  [DllImport(Library)]
  internal static extern Status shoal_table_holds_text(IntPtr table, byte[] name, out int holds);
  [DllImport(Library)]
  internal static extern Status shoal_table_numbers(IntPtr table, byte[] name,
                                                    [Out] double[] values, long rows);
  [DllImport(Library)]
  internal static extern Status shoal_table_text(IntPtr table, byte[] name, out IntPtr texts,
                                                 [Out] int[] codes, long rows);

  [DllImport(Library)]
  internal static extern Status shoal_report_text(IntPtr report, out IntPtr text);
  [DllImport(Library)]
  internal static extern Status shoal_report_json(IntPtr report, out IntPtr json);
  [DllImport(Library)]
  internal static extern Status shoal_report_warnings(IntPtr report, out IntPtr warnings);
  [DllImport(Library)]
  internal static extern void shoal_report_free(IntPtr report);

  [DllImport(Library)]
  internal static extern Status shoal_train(IntPtr data, IntPtr start, byte[] options,
                                            Monitor monitor, IntPtr context, out IntPtr model,
                                            out IntPtr report);
  [DllImport(Library)]
  internal static extern Status shoal_backtest(IntPtr data, byte[] options, Monitor monitor,
                                               IntPtr context, out IntPtr forecasts,
                                               out IntPtr report);

  [DllImport(Library)]
  internal static extern Status shoal_model_load(byte[] path, out IntPtr model);
  [DllImport(Library)]
  internal static extern Status shoal_model_from_bytes(byte[] bytes, long size, out IntPtr model);
  [DllImport(Library)]
  internal static extern Status shoal_model_save(IntPtr model, byte[] path);
  [DllImport(Library)]
  internal static extern Status shoal_model_to_bytes(IntPtr model, out IntPtr bytes, out long size);
  [DllImport(Library)]
  internal static extern Status shoal_model_to_encog(IntPtr model, out IntPtr text);
  [DllImport(Library)]
  internal static extern void shoal_model_free(IntPtr model);
  [DllImport(Library)]
  internal static extern Status shoal_model_predict(IntPtr model, IntPtr data, byte[] options,
                                                    out IntPtr result, out IntPtr report);
  [DllImport(Library)]
  internal static extern Status shoal_model_forecast(IntPtr model, IntPtr history, IntPtr future,
                                                     byte[] options, out IntPtr result,
                                                     out IntPtr report);
  [DllImport(Library)]
  internal static extern Status shoal_model_explain(IntPtr model, IntPtr data, IntPtr future,
                                                    byte[] options, out IntPtr result,
                                                    out IntPtr report);
  [DllImport(Library)]
  internal static extern Status shoal_model_evaluate(IntPtr model, IntPtr data, byte[] options,
                                                     out IntPtr report);
  [DllImport(Library)]
  internal static extern Status shoal_model_info(IntPtr model, byte[] options, out IntPtr report);

  [DllImport(Library)]
  internal static extern Status shoal_stream_create(IntPtr model, byte[] options,
                                                    out IntPtr stream);
  [DllImport(Library)]
  internal static extern void shoal_stream_free(IntPtr stream);
  [DllImport(Library)]
  internal static extern Status shoal_stream_inputs(IntPtr stream, out IntPtr names);
  [DllImport(Library)]
  internal static extern Status shoal_stream_outputs(IntPtr stream, out IntPtr names);
  [DllImport(Library)]
  internal static extern Status shoal_stream_step(IntPtr stream, double[] numbers, IntPtr[] texts,
                                                  long inputs, [Out] double[] answer, long outputs);
  [DllImport(Library)]
  internal static extern Status shoal_stream_state(IntPtr stream, out IntPtr state, out long size);
  [DllImport(Library)]
  internal static extern Status shoal_stream_restore(IntPtr stream, double[] state, long size);
  [DllImport(Library)]
  internal static extern Status shoal_stream_reset(IntPtr stream);
  [DllImport(Library)]
  internal static extern Status shoal_stream_warnings(IntPtr stream, out IntPtr warnings);

  [DllImport(Library)]
  internal static extern Status shoal_search_create(long inputs, long outputs, byte[] options,
                                                    int drifting, out IntPtr search);
  [DllImport(Library)]
  internal static extern void shoal_search_free(IntPtr search);
  [DllImport(Library)]
  internal static extern Status shoal_search_load(byte[] path, byte[] options, out IntPtr search);
  [DllImport(Library)]
  internal static extern Status shoal_search_save(IntPtr search, byte[] path);
  [DllImport(Library)]
  internal static extern Status shoal_search_sizes(IntPtr search, out long inputs, out long outputs,
                                                   out long candidates);
  [DllImport(Library)]
  internal static extern Status shoal_search_ask(IntPtr search, out long candidates);
  [DllImport(Library)]
  internal static extern Status shoal_search_weights(IntPtr search, out IntPtr weights,
                                                     out long size);
  [DllImport(Library)]
  internal static extern Status shoal_search_forward(IntPtr search, float[] inputs, long inputSize,
                                                     [Out] float[] outputs, long outputSize);
  [DllImport(Library)]
  internal static extern Status shoal_search_forward_each(IntPtr search, float[] inputs,
                                                          long inputSize, [Out] float[] outputs,
                                                          long outputSize);
  [DllImport(Library)]
  internal static extern Status shoal_search_step(IntPtr search, float[] inputs, long inputSize,
                                                  [Out] float[] outputs, long outputSize);
  [DllImport(Library)]
  internal static extern Status shoal_search_reset(IntPtr search, byte[] ended, long size);
  [DllImport(Library)]
  internal static extern Status shoal_search_tell(IntPtr search, double[] losses, long candidates);
  [DllImport(Library)]
  internal static extern Status shoal_search_generations(IntPtr search, out long generations);
  [DllImport(Library)]
  internal static extern Status shoal_search_best_loss(IntPtr search, out double loss);
  [DllImport(Library)]
  internal static extern Status shoal_search_best_model(IntPtr search, out IntPtr model);
}

}
