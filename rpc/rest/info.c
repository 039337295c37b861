#include "rpc/rest/rest.h"

enum bobbin_code rest_info(struct visit *visit, struct bobbin_error *error)
{
    (void)error;
    const Rpc__Figures *figures = visit->server->figures;
    int64_t timestamp = figures->has_cluster_timestamp ? figures->cluster_timestamp : figures->start_time;
    struct body *body = &visit->body;
    put_object(body, NULL);
    put_object(body, "clusterInfo");
    put_integer(body, "id", timestamp);
    put_integer(body, "startedOn", timestamp);
    put_word(body, "state", "STARTED");
    put_word(body, "haState", figures->leads ? "ACTIVE" : "STANDBY");
    put_word(body, "rmStateStoreName", "bobbin.hadoop.BobbinRMStateStore");
    put_word(body, "resourceManagerVersion", BOBBIN_VERSION);
    put_word(body, "resourceManagerBuildVersion", "bobbin " BOBBIN_VERSION);
    end_object(body);
    end_object(body);
    return BOBBIN_OK;
}
