package io.millrace.server.cli.remote;

/** Shows progress on standard error, on one line that is written over. */
final class ProgressBar implements AutoCloseable {
    private static final int WIDTH = 30;

    private final String unit;

    private String shown = "";

    ProgressBar(String unit) {
        this.unit = unit;
    }

    void show(long done, long total) {
        int filled = total == 0 ? WIDTH : (int) (WIDTH * done / total);
        String line = "[" + "#".repeat(filled) + ".".repeat(WIDTH - filled) + "] " + done + " of " + total + " " + unit;
        if (line.equals(shown)) return;
        shown = line;
        System.err.print("\r" + line);
    }

    /** Ends the line, so that other output can follow. */
    void end() {
        if (!shown.isEmpty()) System.err.println();
        shown = "";
    }

    @Override
    public void close() {
        end();
    }
}
