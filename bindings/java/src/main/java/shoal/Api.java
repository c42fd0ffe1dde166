package shoal;

import com.sun.jna.Callback;
import com.sun.jna.Native;
import com.sun.jna.NativeLibrary;
import com.sun.jna.Platform;

/**
 * What the binding uses of shoal.h. A pointer is a long, and a pointer to a result is an array of
 * one, since JNA's own types for those hold native memory until the collector runs.
 */
final class Api {
  static final int OK = 0;
  static final int INTERRUPTED = 5;
  static final int FLOAT64 = 0;

  private static final NativeLibrary LIBRARY = find();

  static {
    Native.register(Api.class, LIBRARY);
    check(shoal_set_language(Utf8.of("java")));
  }

  private Api() {}

  private static NativeLibrary find() {
    if (Native.POINTER_SIZE != Long.BYTES)
      throw new UnsatisfiedLinkError("shoal needs a 64-bit JVM");
    String path = System.getenv("SHOAL_LIBRARY");
    // JNA adds "lib" by itself on the other systems. It also looks in the jar.
    String name = Platform.isWindows() ? "libshoal" : "shoal";
    return NativeLibrary.getInstance(path == null || path.isEmpty() ? name : path);
  }

  /** Must follow the call at once, since the message is the thread's latest. */
  static void check(int status) {
    if (status != OK) throw new ShoalException(status, Utf8.read(shoal_message()));
  }

  interface Monitor extends Callback {
    int invoke(long progress, long context);
  }

  static native long shoal_message();
  static native void shoal_free(long memory);
  static native int shoal_set_language(byte[] language);

  static native int shoal_table_create(long[] table);
  static native int shoal_table_open(byte[] path, long[] table);
  static native int shoal_table_view(int type, long values, long[] shape, long axes, long[] table);
  static native void shoal_table_free(long table);
  static native int shoal_table_add_numbers(long table, byte[] name, int type, double[] values,
                                            long rows);
  static native int shoal_table_add_text(long table, byte[] name, long[] texts, long textCount,
                                         int[] codes, long rows);
  static native int shoal_table_rows(long table, long[] rows);
  static native int shoal_table_names(long table, long[] names);
  static native int shoal_table_holds_text(long table, byte[] name, int[] holds);
  static native int shoal_table_numbers(long table, byte[] name, double[] values, long rows);
  static native int shoal_table_text(long table, byte[] name, long[] texts, int[] codes, long rows);

  static native int shoal_report_text(long report, long[] text);
  static native int shoal_report_json(long report, long[] json);
  static native int shoal_report_warnings(long report, long[] warnings);
  static native void shoal_report_free(long report);

  static native int shoal_train(long data, long start, byte[] options, Monitor monitor,
                                long context, long[] model, long[] report);
  static native int shoal_backtest(long data, byte[] options, Monitor monitor, long context,
                                   long[] forecasts, long[] report);

  static native int shoal_model_load(byte[] path, long[] model);
  static native int shoal_model_from_bytes(byte[] bytes, long size, long[] model);
  static native int shoal_model_save(long model, byte[] path);
  static native int shoal_model_to_bytes(long model, long[] bytes, long[] size);
  static native int shoal_model_to_encog(long model, long[] text);
  static native void shoal_model_free(long model);
  static native int shoal_model_predict(long model, long data, byte[] options, long[] result,
                                        long[] report);
  static native int shoal_model_forecast(long model, long history, long future, byte[] options,
                                         long[] result, long[] report);
  static native int shoal_model_explain(long model, long data, long future, byte[] options,
                                        long[] result, long[] report);
  static native int shoal_model_evaluate(long model, long data, byte[] options, long[] report);
  static native int shoal_model_info(long model, byte[] options, long[] report);

  static native int shoal_stream_create(long model, byte[] options, long[] stream);
  static native void shoal_stream_free(long stream);
  static native int shoal_stream_inputs(long stream, long[] names);
  static native int shoal_stream_outputs(long stream, long[] names);
  static native int shoal_stream_step(long stream, double[] numbers, long[] texts, long inputs,
                                      double[] answer, long outputs);
  static native int shoal_stream_state(long stream, long[] state, long[] size);
  static native int shoal_stream_restore(long stream, double[] state, long size);
  static native int shoal_stream_reset(long stream);
  static native int shoal_stream_warnings(long stream, long[] warnings);

  static native int shoal_search_create(long inputs, long outputs, byte[] options, int drifting,
                                        long[] search);
  static native void shoal_search_free(long search);
  static native int shoal_search_load(byte[] path, byte[] options, long[] search);
  static native int shoal_search_save(long search, byte[] path);
  static native int shoal_search_sizes(long search, long[] inputs, long[] outputs,
                                       long[] candidates);
  static native int shoal_search_ask(long search, long[] candidates);
  static native int shoal_search_weights(long search, long[] weights, long[] size);
  static native int shoal_search_forward(long search, float[] inputs, long inputSize,
                                         float[] outputs, long outputSize);
  static native int shoal_search_forward_each(long search, float[] inputs, long inputSize,
                                              float[] outputs, long outputSize);
  static native int shoal_search_step(long search, float[] inputs, long inputSize, float[] outputs,
                                      long outputSize);
  static native int shoal_search_reset(long search, byte[] ended, long size);
  static native int shoal_search_tell(long search, double[] losses, long candidates);
  static native int shoal_search_generations(long search, long[] generations);
  static native int shoal_search_best_loss(long search, double[] loss);
  static native int shoal_search_best_model(long search, long[] model);
}
