import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import shoal.Data;
import shoal.Model;
import shoal.Options;
import shoal.Training;

/** Has shoal train an Encog network, on XOR or on an EGB file. */
public final class TrainEncog {
  /** Takes what Encog's saveObject wrote, and gives what its loadObject takes. */
  static String train(byte[] network, Data data) {
    Options options = new Options().set("optimizer", "rprop").set("epochs", 200);
    try (Model start = Model.fromBytes(network);
         Training training = Model.trainFrom(start, data, options)) {
      training.warnings().forEach(System.err::println);
      System.out.print(training.report().text());
      return training.model().toEncog();
    }
  }

  public static void main(String[] args) throws IOException {
    if (args.length < 2 || args.length > 3) {
      System.err.println("usage: TrainEncog NETWORK.eg TRAINED.eg [DATA.egb]");
      System.exit(2);
    }
    double[][] inputs = {{0, 0}, {1, 0}, {0, 1}, {1, 1}};
    double[][] ideals = {{0}, {1}, {1}, {0}};
    Data data = args.length == 3 ? Data.file(Path.of(args[2])) : Data.of(inputs, ideals);
    Files.writeString(Path.of(args[1]), train(Files.readAllBytes(Path.of(args[0])), data));
  }
}
