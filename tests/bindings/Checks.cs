using System;
using System.Collections.Generic;
using System.Globalization;
using System.IO;
using System.Linq;
using System.Reflection;
using System.Threading;
using System.Threading.Tasks;
using Shoal;

/// <summary>The C# side of contract.py, which says what each check is given and must
/// tell.</summary>
static class Checks {
  const string Size = "größe \"cm\", a\\b";
  static readonly Options Told = new Options();
  static readonly double[][] Row = { new[] { 0.5, -0.25 } };

  static void Main(string[] args) {
    var culture = (CultureInfo)CultureInfo.InvariantCulture.Clone();
    culture.NumberFormat.NumberDecimalSeparator = ",";
    culture.NumberFormat.NegativeSign = "\u2212";
    CultureInfo.DefaultThreadCurrentCulture = CultureInfo.CurrentCulture = culture;
    const BindingFlags Any = BindingFlags.Static | BindingFlags.NonPublic | BindingFlags.IgnoreCase;
    typeof(Checks).GetMethod("Check" + args[0], Any).Invoke(null, null);
    File.WriteAllText("told.json", Told.ToString());
  }

  static void Expect(bool holds) {
    if (!holds) throw new Exception("a check failed");
  }

  static T Thrown<T>(Action call)
      where T : Exception {
    try {
      call();
    } catch (T error) {
      return error;
    }
    throw new Exception("nothing was thrown");
  }

  static void AllThrow<T>(params Action[] calls)
      where T : Exception {
    foreach (Action call in calls) Thrown<T>(call);
  }

  static void OnEachThread(Action<int> work) {
    const TaskCreationOptions Own = TaskCreationOptions.LongRunning;
    Task.WaitAll(
        Enumerable.Range(0, 8).Select(i => Task.Factory.StartNew(() => work(i), Own)).ToArray());
  }

  static long Status(string key) {
    string line = File.ReadLines("/proc/self/status").First(each => each.StartsWith(key + ":"));
    return long.Parse(string.Concat(line.Where(char.IsDigit)));
  }

  static double Number(string cell) {
    return cell == "" ? double.NaN : double.Parse(cell, CultureInfo.InvariantCulture);
  }

  static string[][] Cells(string file) {
    return File.ReadLines(file).Skip(1).Select(line => line.Split(',')).ToArray();
  }

  static double[][] Rows(string file) {
    return Array.ConvertAll(Cells(file), row => Array.ConvertAll(row, Number));
  }

  static Table TableOf(string file, params string[] names) {
    var table = new Table();
    foreach (string name in names) {
      string[] cells = Array.ConvertAll(Cells(file), row => row[table.Names.Count]);
      if (name == "店" || name == "kind") {
        table.Add(name, Array.ConvertAll(cells, cell => cell == "" ? null : cell));
      } else {
        table.Add(name, Array.ConvertAll(cells, Number));
      }
    }
    return table;
  }

  static void Tell(string key, Prediction prediction) {
    Table table = prediction.Table;
    var columns = new Options();
    foreach (string name in table.Names)
      columns.Set(name, table.HoldsText(name) ? (object)table.Text(name) : table.Numbers(name));
    Told.Set(key, columns.ToString()).Set(key + " warnings", prediction.Warnings);
  }

  static Dictionary<string, object> Map(string key, object value) {
    return new Dictionary<string, object> { { key, value } };
  }

  static void CheckOptions() {
    Told.Set("text", "\"\\\n\u0001é🐟")
        .Set("numbers", new object[] { 1234567, -1L << 40, 0.1f, 1.5e-7, 1e21 })
        .Set("flags", new[] { true, false })
        .Set("map", Map("lr", new[] { 0.5m, 2 }))
        .Set("unset", 1)
        .Set("unset", null)
        .Set("twice", 1)
        .Set("twice", 2);
    object[] wrong = { double.NaN, float.NegativeInfinity, DayOfWeek.Monday, new string[1] };
    foreach (object value in wrong) Thrown<ArgumentException>(() => Told.Set("twice", value));
  }

  static void CheckTables() {
    Table shops = TableOf("shops.csv", "店", "week", Size, "kind", "units");
    Options options = new Options()
                          .Set("target", "units")
                          .Set("features", new[] { Size, "kind" })
                          .Set("by", "店")
                          .Set("net", new[] { 6, 4 })
                          .Set("lr", 0.0125)
                          .Set("set", Map("beta1", 0.75))
                          .Set("epochs", 5);
    using (Training training = Model.Train(shops, options)) {
      Model model = training.Model;
      model.Save("modèle🐟.shoal");
      Table unseen = TableOf("unseen.csv", "店", "week", Size, "kind", "units");
      Tell("predict", model.Predict(unseen));
      Report scores = model.Evaluate(unseen);
      Told.Set("train", training.Report.Json)
          .Set("train warnings", training.Warnings)
          .Set("eval", scores.Json)
          .Set("eval text", scores.Text)
          .Set("eval warnings", scores.Warnings)
          .Set("info", model.Info().Json);
      using (RowStream stream = model.Stream(new Options().Set("id", "007"))) {
        double[][] steps = { stream.Step(1.5, "thé"), stream.Step(null, "new"),
                             stream.Step(2, null) };
        Told.Set("steps", steps)
            .Set("step names", new[] { stream.Inputs, stream.Outputs })
            .Set("step warnings", stream.Warnings());
        Thrown<ArgumentException>(() => stream.Step(1.5, new object()));
      }
    }
  }

  static void CheckForecasts() {
    using (Model model = Model.Load("forecaster.shoal")) {
      Table future = TableOf("future.csv", "店", "week", Size);
      Options options = new Options().Set("quantiles", new[] { 0.1, 0.9 });
      Tell("forecast", model.Forecast(Data.File("shops.csv"), future, options));
      Told.Set("values", model.Forecast(Data.File("both.csv")).Values());
      Tell("explain", model.Explain(Data.File("shops.csv"), future));
    }
  }

  static void CheckBacktests() {
    Options options = new Options()
                          .Set("target", "units")
                          .Set("by", "店")
                          .Set("time", "week")
                          .Set("horizon", 3)
                          .Set("features", "units")
                          .Set("epochs", 2)
                          .Set("folds", 2);
    Data shops = Data.File("shops.csv");
    Backtest backtest = Model.Backtest(shops, options);
    Told.Set("report", backtest.Report.Json)
        .Set("predictions", backtest.Forecasts.Numbers("prediction"));
    options.Set("epochs", 1000000).Set("patience", 0);
    Expect(Thrown<ShoalException>(() => Model.Backtest(shops, options, progress => false)).Status ==
           Shoal.Status.Interrupted);
    var source = new CancellationTokenSource(50);
    Thrown<OperationCanceledException>(() => Model.Backtest(shops, options, null, source.Token));
  }

  static void CheckSearches() {
    double[][] x = Rows("x.csv"), y = Rows("y.csv");
    Func<double[], double[], double> distance = (a, b) =>
        Math.Sqrt(a.Zip(b, (p, q) => (p - q) * (p - q)).Sum());
    var search = new Search(2, 2, new Options().Set("net", "4:tanh").Set("optimizer", "cmaes"));
    while (search.Generations < 150)
      search.Tell(Array.ConvertAll(search.Forward(x), own => own.Zip(y, distance).Average()));
    search.BestModel().Save("best.shoal");
    search.Save("search.shoal");
    Expect(Search.Load("search.shoal").Weights().Last().SequenceEqual(search.Weights().Last()));
    Told.Set("loss", search.BestLoss);
    AllThrow<ArgumentException>(() => search.Forward(new[] { new[] { 1.0 }, new[] { 2.0 } }),
                                () => search.ForwardEach(new[] { x }), () => search.Step(null));
    Thrown<ShoalException>(() => search.Tell(new double[1]));
    search.Dispose();
    Thrown<ObjectDisposedException>(() => search.Ask());

    using (var memory = new Search(2, 1, new Options().Set("net", "gru:3"), drifting: true)) {
      double[][][] episodes = Enumerable.Repeat(new[] { Row[0], Row[0] }, memory.Ask()).ToArray();
      memory.Step(episodes);
      memory.Reset(Enumerable.Repeat(new[] { true, false }, episodes.Length).ToArray());
      Told.Set("series", memory.ForwardEach(episodes)).Set("steps", memory.Step(episodes));
      memory.Reset();
      Told.Set("first", memory.Step(episodes));
    }
  }

  static void CheckArrays() {
    Data both = Data.Of(Rows("x.csv"), Rows("y.csv"));
    Options options = new Options().Set("epochs", 5);
    Model copy = Model.FromBytes(Model.Train(both, options).Model.ToBytes());
    Told.Set("new", copy.Predict(Data.Of(Rows("x.csv"))).Values())
        .Set("npy", copy.Predict(Data.File("x.npy")).Values())
        .Set("eval", copy.Evaluate(both).Json);
    Model start = Model.Load("net.eg");
    File.WriteAllText("further.eg", Model.TrainFrom(start, both, options).Model.ToEncog());
    Data swapped = Data.Of(new[] { new double[1] }, new[] { new double[3] });
    Thrown<ShoalException>(() => start.Evaluate(swapped));
  }

  static void CheckEncog() {
    foreach (string name in File.ReadLines("networks.txt")) {
      double[][] rows = Rows(name + ".in.csv");
      Model model = Model.FromBytes(File.ReadAllBytes(name + ".eg"));
      RowStream stream = model.Stream();
      double[] first = stream.Step(rows[0]);
      double[] state = stream.State();
      stream.Reset();
      Expect(stream.Step(rows[0]).SequenceEqual(first));
      stream.Step(rows[0]);
      stream.Restore(state);
      double[][] steps = Array.ConvertAll(rows, row => row == rows[0] ? first : stream.Step(row));
      Told.Set(name, new[] { model.Predict(Data.Of(rows)).Values(), steps });
    }
  }

  static void Refused(string key, Action call) {
    ShoalException error = Thrown<ShoalException>(call);
    Told.Set(key, new object[] { (int)error.Status, error.Message });
  }

  static void CheckRefusals() {
    Model model = Model.Load("net.eg");
    RowStream stream = model.Stream();
    Refused("csv", () => Model.Train(Data.File("bäd.csv"), new Options().Set("target", "y")));
    Refused("egb", () => Model.TrainFrom(model, Data.File("bad.egb")));
    Refused("npy", () => model.Predict(Data.File("bad.npy")));
    Refused("eg", () => Model.Load("bad.eg"));
    Refused("absent", () => model.Evaluate(Data.File("absent.csv")));
    Refused("usage", () => model.Predict(Data.File("x.csv"), new Options().Set("threads", "many")));
    Refused("unused", () => model.Predict(Data.File("x.csv"), new Options().Set("max-time", 5)));
    Options odd = new Options().Set("optimizer", "rprop").Set("batch", 8);
    Refused("spelled", () => Model.Train(Data.File("data.egb"), odd));
    AllThrow<ShoalException>(() => Model.FromBytes(new byte[0]), () => model.Save("absent/m.shoal"),
                             () => model.Predict(new Table()), () => stream.Step(new double[3]),
                             () => stream.Restore(new double[0]));
    Table table = new Table().Add("a", new double[1]);
    double[][] ragged = { new double[2], new double[1] };
    double[][] holed = { new double[1], null };
    double[][] two = { Row[0], Row[0] };
    string[] cut = { "a\0b" };
    AllThrow<ArgumentException>(
        () => Data.Of(ragged), () => Data.Of(holed), () => Data.Of(Row, two),
        () => Data.Of(two, holed), () => Data.Of(new double [0][]),
        () => table.Add("a", new double[1]), () => table.Add("b", new string[2]),
        () => table.Text("a"), () => table.Numbers("b"), () => model.Predict(null),
        () => model.Predict(new Table().Add("a", cut)),
        () => model.Predict(new Table().Add("\ud800", new double[1])),
        () => model.Predict(Data.Of(Row), new Options().Set("output", cut[0])));
    Told.Set("after", model.Predict(Data.File("x.csv")).Values());
  }

  static void CheckStopping() {
    Options endless = new Options()
                          .Set("epochs", 1000000000)
                          .Set("validate", 0)
                          .Set("net", 4)
                          .Set("threads", 1)
                          .Set("optimizer", "sgd");
    Data data = Data.File("data.egb");
    Thread caller = Thread.CurrentThread;
    Progress at = null;
    Func<Progress, bool> early = progress => {
      Expect(Thread.CurrentThread == caller);
      GC.Collect();
      at = progress;
      return progress.Epoch < 2 || progress.Seconds < 0.01;
    };
    Training training = Model.Train(data, endless, early);
    Expect(training.Interrupted);
    object[] members = { at.Training, at.Share, at.Seconds, at.Rows,    at.NetsDone,
                         at.Nets,     at.Epoch, at.Loss,    at.Warnings };
    Told.Set("monitor", training.Report.Json).Set("progress", members);

    var source = new CancellationTokenSource();
    Func<Progress, bool> cancelling = progress => {
      if (!early(progress)) source.Cancel();
      return true;
    };
    training = Model.Train(data, endless, cancelling, source.Token);
    Expect(training.Interrupted);
    Told.Set("cancelled", training.Model.Evaluate(data).Json);
    Thrown<OperationCanceledException>(() => Model.Train(data, endless, null, source.Token));

    var own = new NotSupportedException();
    Func<Progress, bool> throwing = progress => {
      if (!early(progress)) throw own;
      return true;
    };
    Expect(Thrown<Exception>(() => Model.Train(data, endless, throwing)) == own);

    data = Data.File("/dev/stdin");
    endless.Set("header", "none").Set("target", "column2");
    Refused("reading", () => Model.Train(data, endless, progress => false));
    source = new CancellationTokenSource();
    early = progress => false;
    Thrown<OperationCanceledException>(() => Model.Train(data, endless, cancelling, source.Token));
  }

  static void CloseUnderWay(Model model, RowStream stream) {
    double[] answer = stream.Step(Row[0]);
    double[] predicted = model.Predict(Data.Of(Row)).Values()[0];
    int calls = 0;
    Action<int> work = thread => {
      for (;;) {
        Expect(thread % 2 == 0 ? model.Predict(Data.Of(Row)).Values() [0].SequenceEqual(predicted)
                               : stream.Step(Row[0]).SequenceEqual(answer));
        if (Interlocked.Increment(ref calls) < 20) continue;
        model.Dispose();
        stream.Dispose();
      }
    };
    OnEachThread(thread => Thrown<ObjectDisposedException>(() => work(thread)));
  }

  static void CheckClosing() {
    for (int round = 0; round < 20; ++round) {
      Model model = Model.Load("net.eg");
      CloseUnderWay(model, model.Stream());
    }
    Model start = Model.Load("net.eg");
    RowStream stream = start.Stream();
    Func<Progress, bool> closer = progress => {
      start.Dispose();
      Thrown<ObjectDisposedException>(() => start.Info());
      return !progress.Training;
    };
    Options endless = new Options().Set("epochs", 1000000000).Set("optimizer", "sgd");
    File.WriteAllText(
        "further.eg",
        Model.TrainFrom(start, Data.File("data.egb"), endless, closer).Model.ToEncog());
    Told.Set("outlived", stream.Step(Row[0]));
    stream.Dispose();
    AllThrow<ObjectDisposedException>(
        () => start.ToBytes(), () => start.ToEncog(), () => start.Stream(), () => stream.State(),
        stream.Reset, () => stream.Warnings(), () => Model.TrainFrom(start, Data.Of(Row)));
  }

  static void CheckForgetting() {
    var resident = new List<long>();
    for (int i = 0; i < 40; ++i) {
      Model.Load("large.shoal");
      GC.Collect();
      GC.WaitForPendingFinalizers();
      resident.Add(Status("VmRSS"));
    }
    Told.Set("resident", resident);
  }

  static void CheckService() {
    double[][] rows = Rows("x.csv");
    int calls = int.Parse(File.ReadAllText("calls.txt"));
    Model model = Model.Load("model.shoal");
    double[][] answers = model.Predict(Data.Of(rows)).Values();
    Options alone = new Options().Set("threads", 1);
    var samples = new List<long[]>();
    var barrier = new Barrier(8, all => samples.Add(new[] { Status("Threads"), Status("VmRSS") }));
    OnEachThread(thread => {
      try {
        foreach (int count in new[] { calls / 10, calls }) {
          for (int i = 0; i < count / 8; ++i) {
            int row = (i + thread) % rows.Length;
            Prediction prediction =
                model.Predict(Data.Of(new[] { rows[row] }), i % 16 == 0 ? null : alone);
            Expect(prediction.Values() [0].SequenceEqual(answers[row]));
            if (i % 500 == thread * 50) GC.Collect();  // Or else the heap itself would grow.
            string name = "absent" + thread;
            if (i % 50 == 0)
              Expect(Thrown<ShoalException>(() => Model.Load(name)).Message.Contains(name));
          }
          barrier.SignalAndWait();
        }
      } catch {
        barrier.RemoveParticipant();
        throw;
      }
    });
    Told.Set("answers", answers).Set("samples", samples);
  }
}
