package bobbin.bench;

import java.util.Locale;
import java.util.Map;

/** Ratios as bars on a logarithmic scale, each with a mark at its target, in SVG. */
final class Chart {
    private static final double[] TICKS = {0.25, 0.5, 1, 2, 5, 10, 20, 50, 100, 200, 500};
    private static final int WIDTH = 860;
    private static final int NAMES_END = 170;
    private static final int SCALE_START = 250;
    private static final int SCALE_WIDTH = 580;
    private static final int TOP = 64;
    private static final int LINE = 20;
    private static final int BAR = 12;

    private final StringBuilder svg = new StringBuilder();

    private Chart() {
    }

    static String of(Map<Row, Double> ratios) {
        Chart chart = new Chart();
        int bottom = TOP + LINE * ratios.size();
        chart.frame(bottom);
        int middle = TOP + LINE / 2;
        for (Map.Entry<Row, Double> each : ratios.entrySet()) {
            chart.row(each.getKey(), each.getValue(), middle);
            middle += LINE;
        }
        chart.add("</svg>");
        return chart.svg.toString();
    }

    private void frame(int bottom) {
        add("<svg xmlns='http://www.w3.org/2000/svg' width='%d' height='%d' font-family='sans-serif' font-size='12'>",
            WIDTH, bottom + LINE);
        add("<rect width='100%%' height='100%%' fill='white'/>");
        add("<text x='16' y='26' font-size='14'>How many times better than its peer bobbin is. A black mark is the "
            + "target, and an orange bar falls short of it.</text>");
        for (double tick : TICKS) {
            add("<path d='M%.1f %dV%d' stroke='%s'/>", x(tick), TOP - 4, bottom, tick == 1 ? "#555" : "#e3e3e3");
            add("<text x='%.1f' y='%d' text-anchor='middle' fill='#555'>%s</text>", x(tick), TOP - 10,
                Report.shown(tick));
        }
    }

    private void row(Row row, double ratio, int middle) {
        add("<text x='%d' y='%d' text-anchor='end'>%s</text>", NAMES_END, middle + 4, row.name());
        add("<text x='%d' y='%d' text-anchor='end' fill='#555'>%.3g</text>", NAMES_END + 48, middle + 4, ratio);
        add("<path d='M%.1f %dH%.1f' stroke-width='%d' stroke='%s'/>", x(1), middle, x(ratio), BAR,
            ratio < row.target() ? "#e08214" : "#3b7dbf");
        if (!Double.isNaN(row.target())) {
            add("<path d='M%.1f %dv%d' stroke-width='2' stroke='black'/>", x(row.target()), middle - BAR / 2 - 2,
                BAR + 4);
        }
    }

    private static double x(double ratio) {
        double share = Math.log(ratio / TICKS[0]) / Math.log(TICKS[TICKS.length - 1] / TICKS[0]);
        return SCALE_START + SCALE_WIDTH * Math.max(0, Math.min(1, share));
    }

    private void add(String format, Object... arguments) {
        svg.append(String.format(Locale.ROOT, format, arguments)).append('\n');
    }
}
