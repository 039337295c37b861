package bobbin.bench;

/** One comparison, and the ratio that bobbin aims for. */
record Row(String name, String peer, Unit unit, double target, Measurement measurement) {
    interface Measurement {
        Figures take(Bench bench) throws Exception;
    }
}
