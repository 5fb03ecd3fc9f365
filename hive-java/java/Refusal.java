package datafusion.hive;

/** A failure whose message says it all. */
final class Refusal extends RuntimeException {
  Refusal(String message) {
    super(message);
  }
}
