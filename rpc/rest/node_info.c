#include "rpc/rest/node_info.h"

#include "records/ids.h"
#include "rpc/rest/items.h"
#include "rpc/rest/names.h"
#include "rpc/rest/resource_info.h"

static void put_room(struct body *body, const Cluster__NodeReport *node)
{
    bool has_room = node->used != NULL;
    put_integer(body, "numContainers", node->containers);
    put_integer(body, "usedMemoryMB", has_room ? node->used->memory : 0);
    put_integer(body, "availMemoryMB", has_room ? node->available->memory : 0);
    put_integer(body, "usedVirtualCores", has_room ? node->used->virtual_cores : 0);
    put_integer(body, "availableVirtualCores", has_room ? node->available->virtual_cores : 0);
    put_resource(body, "usedResource", node->used);
    put_resource(body, "availableResource", node->available);
    put_resource(body, "totalResource", node->total);
}

static void put_utilization(struct body *body, const Cluster__NodeReport *node)
{
    put_real(body, "memUtilization", node->memory_utilization);
    put_real(body, "cpuUtilization", node->cpu_utilization);
    put_integer(body, "numRunningOpportContainers", node->opportunistic->running);
    put_integer(body, "usedMemoryOpportGB", node->opportunistic->used_memory_gb);
    put_integer(body, "usedVirtualCoresOpport", node->opportunistic->used_vcores);
    put_integer(body, "numQueuedContainers", node->opportunistic->queued);
    put_object(body, "resourceUtilization");
    put_integer(body, "nodePhysicalMemoryMB", node->node_utilization->physical_memory_mb);
    put_integer(body, "nodeVirtualMemoryMB", node->node_utilization->virtual_memory_mb);
    put_real(body, "nodeCPUUsage", node->node_utilization->cpu);
    put_integer(body, "aggregatedContainersPhysicalMemoryMB", node->containers_utilization->physical_memory_mb);
    put_integer(body, "aggregatedContainersVirtualMemoryMB", node->containers_utilization->virtual_memory_mb);
    put_real(body, "containersCPUUsage", node->containers_utilization->cpu);
    end_object(body);
}

static void put_tags(struct body *body, const Cluster__NodeReport *node)
{
    put_object(body, "allocationTags");
    PUT_EACH (body, "allocationTagInfo", i, node->n_allocation_tags) {
        put_object(body, NULL);
        put_text(body, "allocationTag", node->allocation_tags[i]->tag);
        put_integer(body, "allocationsCount", node->allocation_tags[i]->count);
        end_object(body);
    }
    end_object(body);
}

static void put_attributes(struct body *body, const Cluster__NodeReport *node)
{
    put_object(body, "nodeAttributesInfo");
    PUT_EACH (body, "nodeAttributeInfo", i, node->n_attributes) {
        put_object(body, NULL);
        put_text(body, "prefix", node->attributes[i]->prefix);
        put_text(body, "name", node->attributes[i]->name);
        put_text(body, "type", node->attributes[i]->type);
        put_text(body, "value", node->attributes[i]->value);
        end_object(body);
    }
    end_object(body);
}

void put_node_info(struct visit *visit, const char *key, const Cluster__NodeReport *node)
{
    struct body *body = &visit->body;
    put_object(body, key);
    put_text(body, "rack", node->rack);
    put_word(body, "state", name_of(&cluster__node_state__descriptor, node->state));
    put_text(body, "id", id_print(&visit->scratch, &node->id->base));
    put_text(body, "nodeHostName", node->id->host);
    put_text(body, "nodeHTTPAddress", node->http_address);
    put_integer(body, "lastHealthUpdate", node->health->time);
    put_text(body, "version", node->version);
    put_text(body, "healthReport", node->health->report);
    put_room(body, node);
    put_utilization(body, node);
    PUT_EACH (body, "nodeLabels", i, node->n_labels)
        put_text(body, NULL, node->labels[i]);
    put_tags(body, node);
    put_attributes(body, node);
    end_object(body);
}
