package bobbin.bench;

/** One comparison, and the ratio that bobbin aims for. */
record Row(String name, String peer, Unit unit, double target, Measurement measurement) {
    /** For a figure that only explains the row whose name begins its own, and runs with it. */
    static final double NO_TARGET = Double.NaN;

    boolean runsFor(String chosen) {
        return name.equals(chosen) || Double.isNaN(target) && name.startsWith(chosen + "-");
    }

    interface Measurement {
        Figures take(Bench bench) throws Exception;
    }
}
