#include "common/array.h"
#include "sextantd/nodes_state.h"

struct row {
    const char *node, *probe; /* the probe as JSON */
    int part;
};

static const struct sx_field row_fields[] = {
    SX_FIELD(struct row, node),
    SX_FIELD(struct row, probe),
    SX_FIELD(struct row, part),
    {0},
};

static int remember(void *stored, void *context)
{
    const struct row *row = stored;
    struct sx_node_registry *nodes = context;
    struct sx_known_node *node = sx_nodes_find(nodes, row->node);
    json_object *object = json_tokener_parse(row->probe);
    struct sx_probe probe;

    sx_fields_read(sx_probe_fields, &probe, object);
    probe.cpu_model = sx_nodes_keep(&nodes->strings, probe.cpu_model);
    json_object_put(object);
    if (!node || !probe.cpu_model)
        return -1;
    probe.node = node->name;
    node->probe = probe;
    node->probed = true;
    node->part = row->part;
    return 0;
}

int sx_nodes_load_probes(struct sx_daemon *daemon, struct sx_error *err)
{
    struct sx_query query = {"SELECT node, probe, part FROM probes"};
    struct row row;

    return sx_store_each(daemon->store, query, row_fields, &row, remember, daemon->engine->nodes,
                         err) < 0
               ? -1
               : 0;
}

/* -1 means ENOMEM. */
static int choose_part(struct sx_daemon *daemon, int host, const struct sx_probe *probe)
{
    const struct sx_snapshot *snapshot = &daemon->engine->snapshot;
    const struct sx_known_node *node = sx_nodes_find(daemon->engine->nodes, probe->node);
    struct sx_probed_node *peers = SX_NEW(peers, snapshot->node_count);
    int count = 0, part = -1;

    for (int h = 0; peers && h < snapshot->node_count; h++) {
        const struct sx_known_node *peer =
            sx_nodes_find(daemon->engine->nodes, snapshot->nodes[h].name);

        if (h != host && peer && peer->probed && !peer->override &&
            !strcmp(sx_nodes_described(daemon, h), sx_nodes_described(daemon, host)))
            peers[count++] = (struct sx_probed_node){&peer->probe, peer->part};
    }
    if (peers && node)
        part = sx_types_part((struct sx_probed_node){probe, node->part}, peers, count);
    free(peers);
    return part;
}

/* The node's new type holds from the next snapshot. */
int sx_handle_probe(struct sx_rpc *rpc)
{
    struct sx_daemon *daemon = rpc->daemon;
    const struct sx_snapshot *snapshot = &daemon->engine->snapshot;
    json_object *object = sx_json_get(rpc->request, "probe");
    struct sx_probe probe;
    int host = 0;

    sx_fields_read(sx_probe_fields, &probe, object);
    while (host < snapshot->node_count && strcmp(snapshot->nodes[host].name, probe.node) != 0)
        host++;
    if (snapshot->node_count == 0)
        return sx_fail(&rpc->err, EAGAIN, "slurmctld has not told sextantd of its nodes yet");
    if (!*probe.node || host == snapshot->node_count)
        return sx_fail(&rpc->err, ENOENT, "Slurm has no node '%.100s'; name it with --node",
                       probe.node);

    struct row row = {probe.node, sx_json_text(object), choose_part(daemon, host, &probe)};
    struct sx_query query = {
        "INSERT OR REPLACE INTO probes (node, probe, part) VALUES (:node, :probe, :part)",
        row_fields, &row};

    if (row.part < 0 || !row.probe)
        return sx_fail_memory(&rpc->err);
    if (sx_store_run(daemon->store, query, &rpc->err) < 0)
        return -1;
    daemon->engine->nodes->signature = 0;
    return remember(&row, daemon->engine->nodes) < 0 ? sx_fail_memory(&rpc->err) : 0;
}
