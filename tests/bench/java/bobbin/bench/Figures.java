package bobbin.bench;

/** A result for each side, in seconds, bytes or things a second. A side that did not run has NaN. */
record Figures(double ours, double theirs) {
}
