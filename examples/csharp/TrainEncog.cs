using System;
using System.IO;
using Shoal;

/// <summary>Has shoal train an Encog network, on XOR or on an EGB file.</summary>
static class TrainEncog {
  /// <summary>Takes what Encog's SaveObject wrote, and gives what its LoadObject takes.</summary>
  static string Train(byte[] network, Data data) {
    Options options = new Options().Set("optimizer", "rprop").Set("epochs", 200);
    using (Model start = Model.FromBytes(network)) {
      using (Training training = Model.TrainFrom(start, data, options)) {
        foreach (string warning in training.Warnings) Console.Error.WriteLine(warning);
        Console.Write(training.Report.Text);
        return training.Model.ToEncog();
      }
    }
  }

  static int Main(string[] args) {
    if (args.Length < 2 || args.Length > 3) {
      Console.Error.WriteLine("usage: TrainEncog NETWORK.eg TRAINED.eg [DATA.egb]");
      return 2;
    }
    double[][] inputs = { new[] { 0.0, 0 }, new[] { 1.0, 0 }, new[] { 0.0, 1 }, new[] { 1.0, 1 } };
    double[][] ideals = { new[] { 0.0 }, new[] { 1.0 }, new[] { 1.0 }, new[] { 0.0 } };
    Data data = args.Length == 3 ? Data.File(args[2]) : Data.Of(inputs, ideals);
    File.WriteAllText(args[1], Train(File.ReadAllBytes(args[0]), data));
    return 0;
  }
}
