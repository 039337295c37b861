package bobbin.bench;

/** A serialized record, for filling a store in bulk. The folder is its parent in Hadoop's stores; a token has none. */
record Entry(String folder, String id, byte[] value) {
    static final String APPS = "RMAppRoot";

    /** The stores agree on where apps and attempts go, but not on tokens. */
    String path(String tokenFolder) {
        return (folder == null ? tokenFolder : folder) + "/" + id;
    }
}
