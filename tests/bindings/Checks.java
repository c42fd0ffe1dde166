import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.Map;
import java.util.concurrent.Callable;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import java.util.concurrent.Future;
import java.util.function.IntConsumer;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import shoal.*;

/** The Java side of contract.py, which says what each check is given and must tell. */
public final class Checks {
  static final String SIZE = "größe \"cm\", a\\b";
  static final Options TOLD = new Options();
  static final double[][] ROW = {{0.5, -0.25}};
  static final ExecutorService POOL = Executors.newFixedThreadPool(8);

  public static void main(String[] args) throws Exception {
    try {
      Checks.class.getDeclaredMethod(args[0]).invoke(null);
      Files.writeString(Path.of("told.json"), TOLD.toString());
    } finally {
      POOL.shutdownNow();
    }
  }

  static void expect(boolean holds) {
    if (!holds) throw new AssertionError();
  }

  static <T extends Throwable> T thrown(Class<T> type, Runnable call) {
    try {
      call.run();
    } catch (RuntimeException error) {
      if (error.getClass() != type) throw error;
      return type.cast(error);
    }
    throw new AssertionError("nothing was thrown");
  }

  static void onEachThread(IntConsumer work) throws Exception {
    List<Callable<Object>> tasks = new ArrayList<>();
    for (int i = 0; i < 8; ++i) {
      int thread = i;
      tasks.add(Executors.callable(() -> work.accept(thread)));
    }
    for (Future<Object> task : POOL.invokeAll(tasks)) task.get();
  }

  static long status(String key) throws IOException {
    String all = Files.readString(Path.of("/proc/self/status"));
    return Long.parseLong(all.split(key + ":\\s*")[1].split("\\s")[0]);
  }

  static double[][] rows(String file) throws IOException {
    return Files.readAllLines(Path.of(file))
        .stream()
        .skip(1)
        .map(line -> Arrays.stream(line.split(",")).mapToDouble(Double::parseDouble).toArray())
        .toArray(double[][] ::new);
  }

  static Table table(String file, String... names) throws IOException {
    List<String[]> rows = Files.readAllLines(Path.of(file))
                              .stream()
                              .skip(1)
                              .map(line -> line.split(",", -1))
                              .collect(Collectors.toList());
    Table table = new Table();
    for (String name : names) {
      int column = table.names().size();
      var cells = rows.stream().map(row -> row[column].isEmpty() ? null : row[column]);
      if (name.equals("店") || name.equals("kind")) {
        table.add(name, cells.toArray(String[] ::new));
      } else {
        table.add(name,
                  cells.mapToDouble(cell -> cell == null ? Double.NaN : Double.parseDouble(cell))
                      .toArray());
      }
    }
    return table;
  }

  static Data file(String name) {
    return Data.file(Path.of(name));
  }

  static Model load(String name) {
    return Model.load(Path.of(name));
  }

  static void tell(String key, Prediction prediction) {
    Table table = prediction.table();
    Options columns = new Options();
    for (String name : table.names())
      columns.set(name, table.holdsText(name) ? table.text(name) : table.numbers(name));
    TOLD.set(key, columns.toString()).set(key + " warnings", prediction.warnings());
  }

  static void options() {
    TOLD.set("text", "\"\\\n\u0001é🐟")
        .set("numbers", new Object[] {1234567, -1L << 40, 0.1f, 1.5e-7, 1e21})
        .set("flags", List.of(true, false))
        .set("map", Map.of("lr", new double[] {0.5, 2}))
        .set("unset", 1)
        .set("unset", null)
        .set("twice", 1)
        .set("twice", 2);
    for (Object value :
         new Object[] {Double.NaN, Float.NEGATIVE_INFINITY, new Object(), new String[1]})
      thrown(IllegalArgumentException.class, () -> TOLD.set("twice", value));
  }

  static void tables() throws IOException {
    Table shops = table("shops.csv", "店", "week", SIZE, "kind", "units");
    Options options = new Options()
                          .set("target", "units")
                          .set("features", List.of(SIZE, "kind"))
                          .set("by", "店")
                          .set("net", new int[] {6, 4})
                          .set("lr", 0.0125)
                          .set("set", Map.of("beta1", 0.75))
                          .set("epochs", 5);
    try (Training training = Model.train(shops, options)) {
      Model model = training.model();
      model.save(Path.of("modèle🐟.shoal"));
      Table unseen = table("unseen.csv", "店", "week", SIZE, "kind", "units");
      tell("predict", model.predict(unseen));
      Report scores = model.evaluate(unseen);
      TOLD.set("train", training.report().json())
          .set("train warnings", training.warnings())
          .set("eval", scores.json())
          .set("eval text", scores.text())
          .set("eval warnings", scores.warnings())
          .set("info", model.info().json());
      try (RowStream stream = model.stream(new Options().set("id", "007"))) {
        double[][] steps = {stream.step(1.5, "thé"), stream.step(null, "new"),
                            stream.step(2, null)};
        TOLD.set("steps", steps)
            .set("step names", List.of(stream.inputs(), stream.outputs()))
            .set("step warnings", stream.warnings());
        thrown(IllegalArgumentException.class, () -> stream.step(1.5, new Object()));
      }
    }
  }

  static void forecasts() throws IOException {
    try (Model model = load("forecaster.shoal")) {
      Table future = table("future.csv", "店", "week", SIZE);
      tell("forecast", model.forecast(file("shops.csv"), future,
                                      new Options().set("quantiles", new double[] {0.1, 0.9})));
      TOLD.set("values", model.forecast(file("both.csv")).values());
      tell("explain", model.explain(file("shops.csv"), future, new Options()));
    }
  }

  static void backtests() {
    Options options = new Options()
                          .set("target", "units")
                          .set("by", "店")
                          .set("time", "week")
                          .set("horizon", 3)
                          .set("features", "units")
                          .set("epochs", 2)
                          .set("folds", 2);
    Backtest backtest = Model.backtest(file("shops.csv"), options);
    TOLD.set("report", backtest.report().json())
        .set("predictions", backtest.forecasts().numbers("prediction"));
    Runnable stopped = ()
        -> Model.backtest(file("shops.csv"), options.set("epochs", 1000000).set("patience", 0),
                          progress -> false);
    expect(thrown(ShoalException.class, stopped).status() == ShoalException.Status.INTERRUPTED);
  }

  static void searches() throws IOException {
    double[][] x = rows("x.csv");
    double[][] y = rows("y.csv");
    Search search = new Search(2, 2, new Options().set("net", "4:tanh").set("optimizer", "cmaes"));
    while (search.generations() < 150) {
      double[] losses = new double[search.ask()];
      double[][][] answers = search.forward(x);
      for (int i = 0; i < losses.length; ++i) {
        for (int row = 0; row < x.length; ++row)
          losses[i] +=
              Math.hypot(answers[i][row][0] - y[row][0], answers[i][row][1] - y[row][1]) / x.length;
      }
      search.tell(losses);
    }
    search.bestModel().save(Path.of("best.shoal"));
    search.save(Path.of("search.shoal"));
    expect(Arrays.deepEquals(Search.load(Path.of("search.shoal")).weights(), search.weights()));
    TOLD.set("loss", search.bestLoss());
    thrown(IllegalArgumentException.class, () -> search.forward(new double[][] {{1}, {2}}));
    thrown(IllegalArgumentException.class, () -> search.forwardEach(new double[][][] {x}));
    thrown(ShoalException.class, () -> search.tell(new double[1]));
    search.close();
    thrown(IllegalStateException.class, search::ask);

    try (Search memory = new Search(2, 1, new Options().set("net", "gru:3"), true)) {
      double[][][] episodes = new double[memory.ask()][][];
      Arrays.fill(episodes, new double[][] {ROW[0], ROW[0]});
      boolean[][] ended = new boolean[episodes.length][];
      Arrays.fill(ended, new boolean[] {true, false});
      memory.step(episodes);
      memory.reset(ended);
      TOLD.set("series", memory.forwardEach(episodes)).set("steps", memory.step(episodes));
      memory.reset();
      TOLD.set("first", memory.step(episodes));
    }
  }

  static void arrays() throws IOException {
    Data inputs = Data.of(rows("x.csv"));
    Data both = Data.of(rows("x.csv"), rows("y.csv"));
    Options options = new Options().set("epochs", 5);
    try (Training fresh = Model.train(both, options);
         Model copy = Model.fromBytes(fresh.model().toBytes()); Model start = load("net.eg");
         Training further = Model.trainFrom(start, both, options)) {
      TOLD.set("new", copy.predict(inputs).values())
          .set("npy", copy.predict(file("x.npy")).values());
      TOLD.set("eval", copy.evaluate(both).json());
      Files.writeString(Path.of("further.eg"), further.model().toEncog());
      Data swapped = Data.of(new double[][] {{1}}, new double[][] {{1, 2, 3}});
      thrown(ShoalException.class, () -> start.evaluate(swapped));
    }
  }

  static void encog() throws IOException {
    for (String name : Files.readAllLines(Path.of("networks.txt"))) {
      double[][] rows = rows(name + ".in.csv");
      try (Model model = Model.fromBytes(Files.readAllBytes(Path.of(name + ".eg")));
           RowStream stream = model.stream()) {
        double[] first = stream.step(rows[0]);
        double[] state = stream.state();
        stream.reset();
        expect(Arrays.equals(stream.step(rows[0]), first));
        stream.step(rows[0]);
        stream.restore(state);
        Object[] steps =
            Arrays.stream(rows).map(row -> row == rows[0] ? first : stream.step(row)).toArray();
        TOLD.set(name, List.of(model.predict(Data.of(rows)).values(), steps));
      }
    }
  }

  static void refused(String key, Runnable call) {
    ShoalException error = thrown(ShoalException.class, call);
    TOLD.set(key, List.of(error.status().ordinal() + 1, error.getMessage()));
  }

  static void refusals() {
    try (Model model = load("net.eg"); RowStream stream = model.stream()) {
      refused("csv", () -> Model.train(file("bäd.csv"), new Options().set("target", "y")));
      refused("egb", () -> Model.trainFrom(model, file("bad.egb"), new Options()));
      refused("npy", () -> model.predict(file("bad.npy")));
      refused("eg", () -> load("bad.eg"));
      refused("absent", () -> model.evaluate(file("absent.csv")));
      refused("usage", () -> model.predict(file("x.csv"), new Options().set("threads", "many")));
      refused("unused", () -> model.predict(file("x.csv"), new Options().set("max-time", 5)));
      Options odd = new Options().set("optimizer", "rprop").set("batch", 8);
      refused("spelled", () -> Model.train(file("data.egb"), odd));
      for (Runnable call :
           List.<Runnable>of(()
                                 -> Model.fromBytes(new byte[0]),
                             ()
                                 -> model.save(Path.of("absent/m.shoal")),
                             ()
                                 -> model.predict(new Table()),
                             () -> stream.step(new double[3]), () -> stream.restore(new double[0])))
        thrown(ShoalException.class, call);
      Table table = new Table().add("a", new double[1]);
      for (Runnable call : List.<Runnable>of(
               ()
                   -> Data.of(new double[][] {{1, 2}, {1}}),
               ()
                   -> Data.of(new double[][] {{1}, null}),
               ()
                   -> Data.of(ROW, new double[2][1]),
               ()
                   -> Data.of(ROW, new double[1][]),
               ()
                   -> Data.of(new double[0][]),
               ()
                   -> table.add("a", new double[1]),
               ()
                   -> table.add("b", new String[2]),
               ()
                   -> table.text("a"),
               ()
                   -> table.numbers("b"),
               ()
                   -> model.predict(new Table().add("a", new String[] {"a\0b"})),
               ()
                   -> model.predict(new Table().add("\ud800", new double[1])),
               () -> model.predict(Data.of(ROW), new Options().set("output", "a\0b"))))
        thrown(IllegalArgumentException.class, call);
      TOLD.set("after", model.predict(file("x.csv")).values());
    }
  }

  static void stopping() {
    Options endless = new Options()
                          .set("epochs", 1_000_000_000)
                          .set("validate", 0)
                          .set("net", 4)
                          .set("threads", 1)
                          .set("optimizer", "sgd");
    Thread caller = Thread.currentThread();
    Progress[] last = {null};
    Predicate<Progress> early = progress -> {
      expect(Thread.currentThread() == caller);
      System.gc();
      last[0] = progress;
      return progress.epoch() < 2 || progress.seconds() < 0.01;
    };
    try (Training training = Model.train(file("data.egb"), endless, early)) {
      expect(training.interrupted());
      Progress at = last[0];
      TOLD.set("monitor", training.report().json())
          .set("progress", List.of(at.training(), at.share(), at.seconds(), at.rows(),
                                   at.netsDone(), at.nets(), at.epoch(), at.loss(), at.warnings()));
    }
    Predicate<Progress> interrupting = progress -> {
      if (!early.test(progress)) caller.interrupt();
      return true;
    };
    try (Training training = Model.train(file("data.egb"), endless, interrupting)) {
      expect(training.interrupted() && Thread.interrupted());
      TOLD.set("cancelled", training.model().evaluate(file("data.egb")).json());
    }
    RuntimeException own = new UnsupportedOperationException();
    Predicate<Progress> throwing = progress -> {
      if (!early.test(progress)) throw own;
      return true;
    };
    expect(thrown(own.getClass(), () -> Model.train(file("data.egb"), endless, throwing)) == own);
    refused("reading",
            ()
                -> Model.train(file("/dev/stdin"),
                               endless.set("header", "none").set("target", "column2"),
                               progress -> false));
  }

  static void closing() throws Exception {
    for (int round = 0; round < 20; ++round) {
      Model model = load("net.eg");
      RowStream stream = model.stream();
      double[] answer = stream.step(ROW[0]);
      double[][] predicted = model.predict(Data.of(ROW)).values();
      CountDownLatch busy = new CountDownLatch(20);
      onEachThread(thread -> thrown(IllegalStateException.class, () -> {
                     for (;; busy.countDown()) {
                       expect(thread % 2 == 0 ? Arrays.deepEquals(
                                  model.predict(Data.of(ROW)).values(), predicted)
                                              : Arrays.equals(stream.step(ROW[0]), answer));
                       if (busy.getCount() == 0) {
                         model.close();
                         stream.close();
                       }
                     }
                   }));
    }
    Model start = load("net.eg");
    RowStream stream = start.stream();
    Predicate<Progress> closer = progress -> {
      start.close();
      thrown(IllegalStateException.class, start::info);
      return !progress.training();
    };
    try (Training training = Model.trainFrom(
             start, file("data.egb"),
             new Options().set("epochs", 1_000_000_000).set("optimizer", "sgd"), closer)) {
      Files.writeString(Path.of("further.eg"), training.model().toEncog());
    }
    TOLD.set("outlived", stream.step(ROW[0]));
    stream.close();
    for (Runnable call : List.<Runnable>of(
             start::toBytes, start::toEncog, start::stream, stream::state, stream::reset,
             stream::warnings, () -> Model.trainFrom(start, Data.of(ROW), new Options())))
      thrown(IllegalStateException.class, call);
  }

  static void forgetting() throws Exception {
    List<Long> resident = new ArrayList<>();
    for (int i = 0; i < 40; ++i) {
      load("large.shoal");
      System.gc();
      resident.add(status("VmRSS"));
    }
    TOLD.set("resident", resident);
  }

  static void service() throws Exception {
    double[][] rows = rows("x.csv");
    int calls = Integer.parseInt(Files.readString(Path.of("calls.txt")));
    try (Model model = load("model.shoal")) {
      double[][] answers = model.predict(Data.of(rows)).values();
      Options[] options = {new Options(), new Options().set("threads", 1)};
      List<Object> samples = new ArrayList<>();
      for (int count : new int[] {calls / 10, calls}) {
        onEachThread(thread -> {
          for (int i = 0; i < count / 8; ++i) {
            int row = (i + thread) % rows.length;
            Prediction prediction =
                model.predict(Data.of(new double[][] {rows[row]}), options[i % 16 == 0 ? 0 : 1]);
            expect(Arrays.equals(prediction.values()[0], answers[row]));
            String name = "absent" + thread;
            if (i % 50 == 0)
              expect(thrown(ShoalException.class, () -> load(name)).getMessage().contains(name));
          }
        });
        samples.add(List.of(status("Threads"), status("VmRSS")));
      }
      TOLD.set("answers", answers).set("samples", samples);
    }
  }
}
