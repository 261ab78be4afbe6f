#include "acct/columns.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "acct/values.h"
#include "common/array.h"
#include "common/cells.h"
#include "common/settings.h"

#define MEBIBYTE 1048576.0
#define PER_CPU_FLAG (2147483648.0 * MEBIBYTE)
#define INTO(member) offsetof(struct sx_row, member)

const char sx_columns_wanted[] =
    "JobID,JobIDRaw,Cluster,User,UID,Account,Partition,State,Start,End,Elapsed,Timelimit,AllocCPUS,"
    "ReqCPUS,"
    "NNodes,NTasks,NodeList,TotalCPU,ReqMem,MaxRSS,ReqTRES,AllocTRES,TRESUsageInTot,TRESUsageInMax,"
    "TRESUsageOutTot,AdminComment,JobName,ExitCode";

static const struct sx_column columns[] = {
    {"JobID", SX_FORM_ID},
    {"JobIDRaw", SX_FORM_RAW_ID},
    {"JobName", SX_FORM_PROSE, INTO(name)},
    {"Cluster", SX_FORM_WORD, INTO(cluster)},
    {"User", SX_FORM_WORD, INTO(user)},
    {"UID", SX_FORM_COUNT, INTO(uid)},
    {"Account", SX_FORM_WORD, INTO(account)},
    {"Partition", SX_FORM_LIST, INTO(partition)},
    {"NodeList", SX_FORM_LIST, INTO(nodes)},
    {"State", SX_FORM_STATE},
    {"Start", SX_FORM_DATE, INTO(start)},
    {"End", SX_FORM_END, INTO(end)},
    {"Submit", SX_FORM_DATE},
    {"Eligible", SX_FORM_DATE},
    {"Elapsed", SX_FORM_DURATION, INTO(elapsed)},
    {"ElapsedRaw", SX_FORM_COUNT, INTO(elapsed)},
    {"Suspended", SX_FORM_DURATION, INTO(suspended), true},
    {"CPUTime", SX_FORM_DURATION, INTO(held_cpu), true},
    {"CPUTimeRAW", SX_FORM_COUNT, INTO(held_cpu), true},
    {"Timelimit", SX_FORM_DURATION, INTO(limit)},
    {"TimelimitRaw", SX_FORM_MINUTES, INTO(limit)},
    {"TotalCPU", SX_FORM_DURATION, INTO(total_cpu)},
    {"UserCPU", SX_FORM_DURATION, INTO(user_cpu)},
    {"SystemCPU", SX_FORM_DURATION, INTO(system_cpu)},
    {"AllocCPUS", SX_FORM_COUNT, INTO(cpus)},
    {"NCPUS", SX_FORM_COUNT, INTO(cpus)},
    {"ReqCPUS", SX_FORM_COUNT, INTO(asked_cpus)},
    {"NNodes", SX_FORM_COUNT, INTO(node_count)},
    {"AllocNodes", SX_FORM_COUNT, INTO(node_count)},
    {"NTasks", SX_FORM_COUNT, INTO(tasks)},
    {"ReqMem", SX_FORM_MEMORY},
    {"MaxRSS", SX_FORM_BYTES, INTO(max_rss)},
    {"MaxDiskRead", SX_FORM_BYTES, INTO(max_read)},
    {"MaxDiskWrite", SX_FORM_BYTES, INTO(max_write)},
    {"AllocGRES", SX_FORM_GRES},
    {"ReqTRES", SX_FORM_ASKED_TRES},
    {"AllocTRES", SX_FORM_GIVEN_TRES},
    {"TRESUsageInTot", SX_FORM_TOTAL_IN},
    {"TRESUsageOutTot", SX_FORM_TOTAL_OUT},
    {"TRESUsageInMax", SX_FORM_MOST_IN},
    {"AdminComment", SX_FORM_PROSE, INTO(admin_comment)},
    {"Comment", SX_FORM_PROSE},
    {"SystemComment", SX_FORM_PROSE},
    {"Constraints", SX_FORM_PROSE},
    {"Container", SX_FORM_PROSE},
    {"Extra", SX_FORM_PROSE},
    {"Reason", SX_FORM_PROSE},
    {"StdErr", SX_FORM_PROSE},
    {"StdIn", SX_FORM_PROSE},
    {"StdOut", SX_FORM_PROSE},
    {"SubmitLine", SX_FORM_PROSE, INTO(submit_line), true},
    {"WCKey", SX_FORM_PROSE},
    {"WorkDir", SX_FORM_PROSE},
    {"Flags", SX_FORM_LIST},
    {"Licenses", SX_FORM_LIST},
    {"ReqGRES", SX_FORM_LIST},
};

/* The other fields, which are only recognised. TRESUsage stands for all that begin so. */
static const char *const unused_names[] = {
    "AssocID",
    "AveCPU",
    "AveCPUFreq",
    "AveDiskRead",
    "AveDiskWrite",
    "AvePages",
    "AveRSS",
    "AveVMSize",
    "BlockID",
    "ConsumedEnergy",
    "ConsumedEnergyRaw",
    "DBIndex",
    "DerivedExitCode",
    "ExitCode",
    "FailedNode",
    "GID",
    "Group",
    "Layout",
    "MaxDiskReadNode",
    "MaxDiskReadTask",
    "MaxDiskWriteNode",
    "MaxDiskWriteTask",
    "MaxPages",
    "MaxPagesNode",
    "MaxPagesTask",
    "MaxRSSNode",
    "MaxRSSTask",
    "MaxVMSize",
    "MaxVMSizeNode",
    "MaxVMSizeTask",
    "McsLabel",
    "MinCPU",
    "MinCPUNode",
    "MinCPUTask",
    "Planned",
    "PlannedCPU",
    "PlannedCPURAW",
    "Priority",
    "QOS",
    "QOSRAW",
    "QOSREQ",
    "ReqCPUFreq",
    "ReqCPUFreqGov",
    "ReqCPUFreqMax",
    "ReqCPUFreqMin",
    "ReqNodes",
    "Reservation",
    "ReservationId",
    "Reserved",
    "Restarts",
    "ResvCPU",
    "ResvCPURAW",
    "SLUID",
    "WCKeyID",
};

const struct sx_column *sx_column_named(const char *name)
{
    static const struct sx_column unused = {"", SX_FORM_IGNORED},
                                  usage = {"TRESUsage", SX_FORM_OTHER_TRES};
    char bare[64];

    snprintf(bare, sizeof(bare), "%.*s", (int)SX_MIN(strcspn(name, "%"), 60), name);
    for (int i = 0; i < SX_COUNT(columns); i++)
        if (sx_same_name(columns[i].name, bare))
            return &columns[i];
    for (int i = 0; i < SX_COUNT(unused_names); i++)
        if (sx_same_name(unused_names[i], bare))
            return &unused;
    return strncasecmp(bare, usage.name, strlen(usage.name)) ? NULL : &usage;
}

size_t sx_column_prefix(const char *text)
{
    size_t longest = 0;

    for (int i = 0; i < SX_COUNT(columns) + SX_COUNT(unused_names); i++) {
        const char *name =
            i < SX_COUNT(columns) ? columns[i].name : unused_names[i - SX_COUNT(columns)];

        if (!strncasecmp(text, name, strlen(name)))
            longest = SX_MAX(longest, strlen(name));
    }
    return longest;
}

bool sx_column_may_hold(const struct sx_column *column, const char *delimiter)
{
    enum sx_form form = column->form;

    if (form == SX_FORM_PROSE || delimiter[1])
        return form == SX_FORM_PROSE;
    if (*delimiter == ',')
        return form == SX_FORM_LIST || form == SX_FORM_ID || form >= SX_FORM_GRES;
    if (*delimiter == ':')
        return form == SX_FORM_DURATION || form == SX_FORM_DATE || form == SX_FORM_END;
    return *delimiter == ' ' && (form == SX_FORM_STATE || form == SX_FORM_LIST);
}

struct sx_resources sx_resources_blank(void)
{
    return (struct sx_resources){NAN, NAN, NAN, NAN, NAN, NAN, NAN, NAN};
}

double *sx_resources_slot(struct sx_resources *resources, const char *name, size_t length)
{
    if (length > 9 && !strncasecmp(name, "gres/gpu:", 9)) {
        snprintf(resources->gpu_type, sizeof(resources->gpu_type), "%.*s", (int)length - 9,
                 name + 9);
        return &resources->typed_gpus;
    }
#define IS(text) (length == sizeof(text) - 1 && !strncasecmp(name, text, length))
    return IS("cpu")            ? &resources->cpu
           : IS("mem")          ? &resources->memory
           : IS("node")         ? &resources->nodes
           : IS("fs/disk")      ? &resources->disk
           : IS("gres/gpu")     ? &resources->gpus
           : IS("gres/gpuutil") ? &resources->gpu_use
           : IS("gres/gpumem")  ? &resources->gpu_memory
                                : NULL;
#undef IS
}

static void fill(double *slot, double value)
{
    *slot = isnan(*slot) ? value : *slot;
}

/* MIG profiles are named like 3g.20gb. */
static bool is_mig(const char *type)
{
    const char *at = strstr(type, "g.");

    return at && at > type && isdigit((unsigned char)at[-1]) && isdigit((unsigned char)at[2]);
}

void sx_resources_apply(const struct sx_resources *resources, enum sx_form form, struct sx_row *row)
{
    if (form == SX_FORM_ASKED_TRES) {
        row->asked_memory = resources->memory;
        memcpy(row->gpu_type, resources->gpu_type, sizeof(row->gpu_type));
        fill(&row->asked_cpus, resources->cpu);
    } else if (form == SX_FORM_GIVEN_TRES) {
        row->given_memory = resources->memory;
        row->gpus = !isnan(resources->gpus) ? resources->gpus : fmax(resources->typed_gpus, 0);
        row->on_mig = is_mig(resources->gpu_type);
        fill(&row->cpus, resources->cpu);
        fill(&row->node_count, resources->nodes);
    } else if (form == SX_FORM_TOTAL_IN) {
        row->used_cpu = resources->cpu;
        row->used_memory = resources->memory;
        row->used_gpu = resources->gpu_use;
        row->used_gpu_memory = resources->gpu_memory;
        row->read = resources->disk;
    } else if (form == SX_FORM_TOTAL_OUT) {
        row->written = resources->disk;
    } else if (form == SX_FORM_MOST_IN) {
        row->most_cpu = resources->cpu;
        fill(&row->max_rss, resources->memory);
    }
}

/* Where the delimiter is a comma, two lists can run together. Then a name comes twice, or billing,
 * which Slurm sorts first, comes later.  */
static bool read_resources(char *text, enum sx_form form, struct sx_row *row)
{
    struct sx_resources resources = sx_resources_blank();
    bool usage = form >= SX_FORM_TOTAL_IN;

    if (sx_value_absent(text))
        return true;
    for (char *item = text, *next; item; item = next) {
        char *equals = item + strcspn(item, "=,");
        double value, *slot = sx_resources_slot(&resources, item, equals - item);

        if (*equals != '=' || (item > text && !strncmp(item, "billing=", 8) && row->ambiguous))
            return false;
        if ((next = strchr(equals, ',')))
            *next++ = '\0';
        if (!slot || form == SX_FORM_OTHER_TRES)
            continue;
        if (slot == &resources.cpu && usage
                ? !sx_value_duration(equals + 1, &value)
                : !sx_value_bytes(equals + 1, slot == &resources.memory && !usage ? MEBIBYTE : 1,
                                  &value, NULL))
            return false;
        if (!isnan(*slot) && slot != &resources.typed_gpus)
            return false;
        *slot = isnan(*slot) ? value : *slot + value;
    }
    sx_resources_apply(&resources, form, row);
    return true;
}

/* Before Slurm 20.11: gpu:2, or gpu:TYPE:2. */
static bool read_gres(char *text, struct sx_row *row)
{
    double gpus = 0, count;

    for (char *item; (item = strsep(&text, ","));)
        if (!strncasecmp(item, "gpu:", 4) && sx_value_count(strrchr(item, ':') + 1, &count))
            gpus += count;
    fill(&row->gpus, gpus);
    return true;
}

static bool read_memory(const char *text, struct sx_row *row)
{
    const char *suffix;

    if (!sx_value_bytes(text, MEBIBYTE, &row->memory, &suffix) ||
        (*suffix && (suffix[1] || !strchr("ncNC?", *suffix))))
        return false;
    row->memory_per = (char)(*suffix == '?' ? 0 : *suffix | (*suffix ? ' ' : 0));
    if (isnan(row->memory) || *suffix == '?')
        row->memory = 0;
    if ((row->memory_flagged = row->memory >= PER_CPU_FLAG)) {
        row->memory -= PER_CPU_FLAG;
        row->memory_per = 'c';
    }
    return true;
}

static bool read_id(char *text, struct sx_row *row)
{
    uint32_t number;
    int task, tasks, length = sx_id_parse(text, &number, &task, &tasks);
    const char *step = text + length + (text[length] != '\0');

    if (length == 0)
        return false;
    /* A spreadsheet writes the step 12.1 as 12,1 in some languages, and spoils a long id
     * as 1.2E+07. */
    if (text[length] &&
        (!*step ||
         (text[length] == ',' ? step[strspn(step, "0123456789")] != '\0' || strlen(step) > 2
                              : text[length] != '.' || strpbrk(step, ", ") || strstr(step, "E+"))))
        return false;
    row->id = text;
    row->step = text[length] != '\0';
    row->lone_task = row->step && strchr("beiBEI", *step);
    row->external = row->step && strchr("eE", *step);
    text[length] = '\0';
    return true;
}

bool sx_column_read(const struct sx_column *column, char *value, struct sx_row *row)
{
    void *at = (char *)row + column->offset;
    double number = NAN;
    bool ok = true;

    if (column->form != SX_FORM_PROSE && *value)
        value = sx_cells_trim(value);
    switch (column->form) {
    case SX_FORM_IGNORED:
        return true;
    case SX_FORM_WORD:
    case SX_FORM_LIST:
    case SX_FORM_PROSE:
        if (column->offset)
            *(const char **)at = value;
        return column->form != SX_FORM_LIST ||
               (!strchr(value, '[') == !strchr(value, ']') && *value != ',' &&
                !(row->ambiguous && strchr(value, '=')));
    case SX_FORM_ID:
        return read_id(value, row);
    case SX_FORM_RAW_ID: {
        struct sx_row spare;

        row->raw_id = strtod(value, NULL);
        return read_id(value, row->id ? &spare : row);
    }
    case SX_FORM_STATE:
        return (row->state = sx_state_parse(value)) >= 0 || !*value;
    case SX_FORM_COUNT:
    case SX_FORM_MINUTES:
        ok = sx_value_count(value, &number);
        number *= column->form == SX_FORM_MINUTES ? 60 : 1;
        break;
    case SX_FORM_DURATION:
        ok = sx_value_duration(value, &number);
        break;
    case SX_FORM_DATE:
    case SX_FORM_END:
        row->unended |= column->form == SX_FORM_END && sx_value_absent(value);
        ok = sx_value_date(value, &number);
        break;
    case SX_FORM_BYTES:
        ok = sx_value_bytes(value, 1, &number, NULL);
        number = round(number);
        break;
    case SX_FORM_MEMORY:
        return read_memory(value, row);
    case SX_FORM_GRES:
        return read_gres(value, row);
    default:
        return read_resources(value, column->form, row);
    }
    if (ok && column->offset && !isnan(number))
        *(double *)at = number;
    return ok || (column->optional && !row->ambiguous);
}
