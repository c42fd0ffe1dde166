package shoal;

import com.sun.jna.Pointer;
import java.util.List;

/** How far a training job has come. It has two stages: reading the data, and training. */
public final class Progress {
  private final boolean training;
  private final double share;
  private final double seconds;
  private final long rows;
  private final long netsDone;
  private final long nets;
  private final long epoch;
  private final double loss;
  private final List<String> warnings;

  /** From a shoal_progress, each of whose members has eight bytes. */
  Progress(long progress) {
    Pointer members = new Pointer(progress);
    training = members.getLong(0) != 0;
    share = members.getDouble(8);
    seconds = members.getDouble(16);
    rows = members.getLong(24);
    netsDone = members.getLong(32);
    nets = members.getLong(40);
    epoch = members.getLong(48);
    loss = members.getDouble(56);
    warnings = Utf8.readList(members.getLong(64));
  }

  /** False while the data is being read. */
  public boolean training() {
    return training;
  }

  /** Of this stage, from 0 to 1. */
  public double share() {
    return share;
  }

  /** In this stage. */
  public double seconds() {
    return seconds;
  }

  /** Read, or trained on, in this stage. */
  public long rows() {
    return rows;
  }

  /** The nets whose training has ended. */
  public long netsDone() {
    return netsDone;
  }

  /** All that the job trains. */
  public long nets() {
    return nets;
  }

  /** The latest that a net has ended, or 0. */
  public long epoch() {
    return epoch;
  }

  /** That net's loss then. */
  public double loss() {
    return loss;
  }

  /** Those so far that should not wait for the report, which has them too. */
  public List<String> warnings() {
    return warnings;
  }
}
