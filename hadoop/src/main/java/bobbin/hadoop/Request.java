package bobbin.hadoop;

/** The fields of protocol.proto's Request. */
final class Request {
    static final int CLIENT = 3;
    static final int SEQUENCE = 4;
    static final int GENERATION = 5;

    // The calls.
    static final int ENROL = 10;
    static final int CLAIM = 11;
    static final int RENEW = 12;
    static final int RELEASE = 13;
    static final int WRITE = 14;
    static final int GET = 15;
    static final int LOAD = 16;
    static final int STATUS = 17;
    static final int MEMBERS = 50;

    private static final int VERSION = 1;
    private static final int SECRET = 2;
    private static final int PROTOCOL_VERSION = 1;

    private Request() {
    }

    static Message of(Settings settings, int call, Message arguments) {
        return new Message().number(VERSION, PROTOCOL_VERSION).text(SECRET, settings.secret).nested(call, arguments);
    }
}
