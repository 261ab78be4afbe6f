#include "test.h"

#include "job/step.h"

#define UUID "0b1c9f2e-77aa-4c1d-9e3f-5a6b7c8d9e0f"
#define TASK_FOLDER "/work/3f/2a9c0d1e2f3a4b5c6d7e8f9a0b1c2d"

TEST(engines_steps_are_named_in_each_form)
{
    static const struct {
        const char *name, *comment, *script, *folder, *step;
        enum sx_workflow_engine engine;
        bool run_has_id;
    } jobs[] = {
        {UUID, "rule_by_name_wildcards_liver", NULL, "/p", "by_name", SX_WORKFLOW_SNAKEMAKE, true},
        {"snakejob.sort.4.sh", NULL, NULL, "/p", "sort", SX_WORKFLOW_SNAKEMAKE},
        {"smk-sort-sample=liver", NULL, NULL, "/p", "sort", SX_WORKFLOW_SNAKEMAKE},
        {"mine", NULL, "# properties = {\"type\": \"single\", \"rule\": \"sort\"}", "/p", "sort",
         SX_WORKFLOW_SNAKEMAKE},
        {"mine", NULL, "snakemake --target-jobs 'sort:s=a' /p/.snakemake/tmp.x8_k a.fq", "/p",
         "sort", SX_WORKFLOW_SNAKEMAKE, true},
        {"nf-QC_TRIM_(liver)", NULL, NULL, "/p", "QC_TRIM", SX_WORKFLOW_NEXTFLOW},
        {"nf-INDEX", NULL, NULL, "/p" TASK_FOLDER, "INDEX", SX_WORKFLOW_NEXTFLOW},
        {"site", NULL, "#!/bin/bash\n### name: 'QC:TRIM (a)'", "/p" TASK_FOLDER, "QC_TRIM",
         SX_WORKFLOW_NEXTFLOW},
        {"site", NULL, "# NEXTFLOW TASK: TRIM (a)", "/p", "TRIM", SX_WORKFLOW_NEXTFLOW},
        {"cromwell_0b1c9f2e_call_it", NULL, NULL, "/e/wf/" UUID "/call-call_it", "call_it",
         SX_WORKFLOW_CROMWELL, true},
        {"toil_job_12_Sort", NULL, "_toil_worker Sort file:/s x", "/p", "Sort", SX_WORKFLOW_TOIL},
        {"nf-rnaseq", NULL, "nextflow run nf-core/rnaseq", "/p", ""},
        {"nf-rnaseq", NULL, NULL, "/p", ""},
        {"cromwell_server_main", NULL, "java -jar cromwell.jar", "/p", ""},
        {"head", NULL, "snakemake --profile slurm", "/p", ""},
        {NULL, NULL, NULL, NULL, ""},
    };

    for (int i = 0; i < SX_COUNT(jobs); i++) {
        struct sx_workflow_step step =
            sx_workflow_step_of(jobs[i].name, jobs[i].comment, jobs[i].script, jobs[i].folder);

        assert_string_equal(step.name, jobs[i].step);
        assert_int_equal(step.engine, jobs[i].engine);
        assert_int_equal(step.run_has_id, jobs[i].run_has_id);
        assert_int_equal(step.run != 0, step.engine != SX_WORKFLOW_NONE);
    }
}
