package bobbin.hadoop;

/** The store's threads are daemons, so that none keeps a failed ResourceManager's process alive. */
final class Threads {
    private Threads() {
    }

    static Thread daemon(String job, Runnable work) {
        Thread thread = new Thread(work, "bobbin " + job);
        thread.setDaemon(true);
        return thread;
    }
}
