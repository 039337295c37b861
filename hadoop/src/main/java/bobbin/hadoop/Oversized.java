package bobbin.hadoop;

import org.apache.hadoop.thirdparty.protobuf.MessageLite;
import org.apache.hadoop.yarn.proto.YarnProtos.ReservationAllocationStateProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationAttemptStateDataProto;
import org.apache.hadoop.yarn.proto.YarnServerResourceManagerRecoveryProtos.ApplicationStateDataProto;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Cuts the text that an application supplies out of an update that is over the limit: refusing would stop the RM. */
final class Oversized {
    static final String MARK = "\n[cut by bobbin: the record was over its size limit]";

    private static final Logger LOG = LoggerFactory.getLogger(Oversized.class);
    /** Hadoop's own default bound on an attempt's diagnostics. */
    private static final int KEPT_CHARS = 64 << 10;
    private static final int MAX_BYTES_PER_CHAR = 3;
    private static final int FIELD_HEADER_BYTES = 4;
    private static final int MAX_URL_BYTES = 1 << 20;

    private Oversized() {
    }

    static boolean isOver(MessageLite record) {
        return record.getSerializedSize() > Write.MAX_RECORD_BYTES;
    }

    static boolean isOverEvenIfCut(ApplicationStateDataProto app) {
        return isOver(app) && isOver(app.toBuilder().setDiagnostics(MARK).build());
    }

    /** Returns the app as it is if no cut would make it fit. */
    static ApplicationStateDataProto fit(String id, ApplicationStateDataProto app) {
        if (!isOver(app) || isOverEvenIfCut(app)) {
            return app;
        }
        ApplicationStateDataProto.Builder rest = app.toBuilder().clearDiagnostics();
        return rest.setDiagnostics(cut(id, app.getDiagnostics(), rest.build().getSerializedSize())).build();
    }

    static ApplicationAttemptStateDataProto fit(String id, ApplicationAttemptStateDataProto attempt) {
        if (!isOver(attempt)) {
            return attempt;
        }
        ApplicationAttemptStateDataProto.Builder rest = attempt.toBuilder().clearDiagnostics();
        if (attempt.getFinalTrackingUrlBytes().size() > MAX_URL_BYTES) {
            rest.setFinalTrackingUrl("N/A"); // Hadoop does not bound it, and part of a URL is no use.
        }
        return rest.setDiagnostics(cut(id, attempt.getDiagnostics(), rest.build().getSerializedSize())).build();
    }

    static ReservationAllocationStateProto fit(String id, ReservationAllocationStateProto reservation) {
        if (!isOver(reservation)) {
            return reservation;
        }
        ReservationAllocationStateProto.Builder rest = reservation.toBuilder();
        rest.getReservationDefinitionBuilder().clearReservationName();
        String name = reservation.getReservationDefinition().getReservationName();
        rest.getReservationDefinitionBuilder().setReservationName(cut(id, name, rest.build().getSerializedSize()));
        return rest.build();
    }

    private static String cut(String id, String text, int otherBytes) {
        LOG.warn("{} is over the limit of {} bytes; saving it with its text cut", id, Write.MAX_RECORD_BYTES);
        int room = (Write.MAX_RECORD_BYTES - otherBytes - FIELD_HEADER_BYTES - MARK.length()) / MAX_BYTES_PER_CHAR;
        int kept = Math.min(text.length(), Math.max(0, Math.min(room, KEPT_CHARS)));
        if (kept > 0 && Character.isHighSurrogate(text.charAt(kept - 1))) {
            kept--;
        }
        return text.substring(0, kept) + MARK;
    }
}
