package bobbin.bench;

/** One comparison, and the ratio that bobbin aims for. */
record Row(String name, String peer, Unit unit, double target, Measurement measurement) {
    /** For a figure that only explains. It also runs with a row whose name begins its own. */
    static final double NO_TARGET = Double.NaN;

    boolean runsFor(String chosen) {
        return name.equals(chosen) || Double.isNaN(target) && name.startsWith(chosen + "-");
    }

    interface Measurement {
        Figures take(Bench bench) throws Exception;
    }
}
