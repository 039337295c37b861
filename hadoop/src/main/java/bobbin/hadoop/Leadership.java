package bobbin.hadoop;

import java.io.IOException;
import java.net.URI;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import org.apache.hadoop.thirdparty.protobuf.ByteString;

/** What a member says about its cluster, in protocol.proto's Redirect or Members. */
final class Leadership {
    private static final int REDIRECT_LEADER = 1;
    private static final int REDIRECT_URLS = 2;
    private static final int MEMBERS_CLUSTER = 1;
    private static final int MEMBERS_TERM = 2;
    private static final int MEMBERS_LEADER = 3;
    private static final int MEMBERS_ANSWERING = 4;
    private static final int MEMBERS_MEMBERS = 6;
    private static final int MEMBER_URL = 4;

    final List<URI> urls = new ArrayList<>();
    /** Null unless a redirect names one. */
    URI leader;
    boolean isFromLeader;
    private long cluster;
    private long term;

    private Leadership() {
    }

    static Leadership ofRedirect(ByteString bytes) throws IOException {
        Fields redirect = new Fields(bytes);
        Leadership view = new Leadership();
        view.leader = memberUrl(redirect.text(REDIRECT_LEADER));
        for (ByteString url : redirect.all(REDIRECT_URLS)) {
            view.urls.add(memberUrl(url.toStringUtf8()));
        }
        view.urls.removeIf(Objects::isNull);
        return view;
    }

    static Leadership ofMembers(ByteString bytes) throws IOException {
        Fields members = new Fields(bytes);
        Leadership view = new Leadership();
        view.cluster = members.number(MEMBERS_CLUSTER);
        view.term = members.number(MEMBERS_TERM);
        view.isFromLeader = members.number(MEMBERS_LEADER) == members.number(MEMBERS_ANSWERING);
        for (ByteString member : members.all(MEMBERS_MEMBERS)) {
            view.urls.add(memberUrl(new Fields(member).text(MEMBER_URL)));
        }
        view.urls.removeIf(Objects::isNull);
        return view;
    }

    /** A cluster that is recovered from a lost majority counts its terms anew. */
    boolean isLaterThan(Leadership other) {
        return other == null || cluster != other.cluster || term > other.term;
    }

    /** Null unless it has TLS: only the operator may have the secret sent in the clear. */
    private static URI memberUrl(String text) {
        URI url = Settings.parseUrl(text);
        return url != null && Settings.isTls(url) ? url : null;
    }
}
