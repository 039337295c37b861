package bobbin.bench;

/** How a row's figures are shown, and which way is better. */
enum Unit {
    NANOSECONDS("ns", 1e9),
    MICROSECONDS("us", 1e6),
    MILLISECONDS("ms", 1e3),
    MEGABYTES("MB", 1e-6),
    APPS_A_SECOND("apps/s", 1),
    CONTAINERS_A_SECOND("containers/s", 1),
    HEARTBEATS_A_SECOND("heartbeats/s", 1);

    final String symbol;
    final double factor;

    Unit(String symbol, double factor) {
        this.symbol = symbol;
        this.factor = factor;
    }

    /** Above 1 where bobbin is better: more is better for a rate, and less for anything else. */
    double ratio(Figures figures) {
        return symbol.endsWith("/s") ? figures.ours() / figures.theirs() : figures.theirs() / figures.ours();
    }
}
