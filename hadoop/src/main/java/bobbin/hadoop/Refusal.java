package bobbin.hadoop;

import java.io.IOException;

/** An answer other than OK, or none by the deadline. */
final class Refusal extends IOException {
    /** In the order of their numbers in protocol.proto. */
    enum Code {
        OK, FENCED, TOO_LARGE, FULL, NOT_FOUND, DENIED, MALFORMED, OUTCOME_UNKNOWN, HELD, DAMAGED, UNSUPPORTED,
        UNAVAILABLE, FAILED;

        static Code of(int number) {
            return number >= 0 && number < values().length ? values()[number] : FAILED;
        }
    }

    private static final long serialVersionUID = 1;

    final Code code;

    Refusal(Code code, String reason) {
        super("bobbin: " + reason + " (" + code + ")");
        this.code = code;
    }

    /** Whether the fault lies with some record in the batch, so that the others may yet be accepted. */
    boolean blamesARecord() {
        return code == Code.FULL || code == Code.TOO_LARGE || code == Code.MALFORMED;
    }
}
