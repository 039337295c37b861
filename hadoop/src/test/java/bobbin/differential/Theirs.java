package bobbin.differential;

import java.util.ArrayList;
import java.util.List;
import java.util.function.Function;
import org.apache.hadoop.thirdparty.protobuf.ByteString;
import org.apache.hadoop.thirdparty.protobuf.InvalidProtocolBufferException;
import org.apache.hadoop.thirdparty.protobuf.Message;
import org.apache.hadoop.thirdparty.protobuf.Parser;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.ReservationDefinition;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationAttemptIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ApplicationSubmissionContextPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ContainerStatusPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.NodeIdPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ReservationDefinitionPBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ResourcePBImpl;
import org.apache.hadoop.yarn.api.records.impl.pb.ResourceRequestPBImpl;
import org.apache.hadoop.yarn.proto.YarnProtos;

/** Turns bobbin's messages into Hadoop's, which have the same bytes. */
final class Theirs {
    private Theirs() {
    }

    static ApplicationId app(Message ours) {
        return new ApplicationIdPBImpl(parse(YarnProtos.ApplicationIdProto.parser(), ours));
    }

    static ApplicationAttemptId attempt(Message ours) {
        return new ApplicationAttemptIdPBImpl(parse(YarnProtos.ApplicationAttemptIdProto.parser(), ours));
    }

    static ContainerId container(Message ours) {
        return new ContainerIdPBImpl(parse(YarnProtos.ContainerIdProto.parser(), ours));
    }

    static NodeId node(Message ours) {
        return new NodeIdPBImpl(parse(YarnProtos.NodeIdProto.parser(), ours));
    }

    static Resource resource(Message ours) {
        return new ResourcePBImpl(parse(YarnProtos.ResourceProto.parser(), ours));
    }

    static ResourceRequest ask(Message ours) {
        return new ResourceRequestPBImpl(parse(YarnProtos.ResourceRequestProto.parser(), ours));
    }

    static ContainerStatus status(Message ours) {
        return new ContainerStatusPBImpl(parse(YarnProtos.ContainerStatusProto.parser(), ours));
    }

    static ReservationDefinition definition(Message ours) {
        return new ReservationDefinitionPBImpl(parse(YarnProtos.ReservationDefinitionProto.parser(), ours));
    }

    static ApplicationSubmissionContext context(ByteString packed) throws InvalidProtocolBufferException {
        return new ApplicationSubmissionContextPBImpl(YarnProtos.ApplicationSubmissionContextProto.parseFrom(packed));
    }

    /** Hadoop changes the lists that it is given. */
    static <A, B> List<B> each(List<A> ours, Function<? super A, B> convert) {
        return new ArrayList<>(ours.stream().map(convert).toList());
    }

    private static <T> T parse(Parser<T> parser, Message ours) {
        try {
            return parser.parseFrom(ours.toByteString());
        } catch (InvalidProtocolBufferException e) {
            throw new AssertionError(e);
        }
    }
}
