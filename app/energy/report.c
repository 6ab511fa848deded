/* What `twite energy` says of a finished job. */
#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/console.h"
#include "app/energy/job.h"
#include "app/energy/meters.h"
#include "core/integer.h"

static bool is_list(const tw_energy_request *request) {
    return !request->command && !request->log;
}

static json_object *domains_as_json(const tw_energy_job *job, bool with_use) {
    json_object *list = tw_json_array();
    for (size_t i = 0; i < job->domain_count; i++) {
        const twite_energy_domain *domain = &job->domains[i].domain;
        json_object *keys = TW_JSON_OBJECT({
            {"name", tw_json_text(domain->name)},
            {"meter", tw_json_text(domain->meter)},
            {"source", tw_json_text(domain->source)},
            {"readable", tw_json_boolean(domain->readable)},
            {"in_total", tw_json_boolean(domain->in_total)},
            {"remark", tw_json_text(domain->remark)},
        });
        tw_json_append(list, with_use ? tw_json_merge(tw_energy_as_json(&job->domains[i].use), keys)
                                      : keys);
    }
    return list;
}

static json_object *log_as_json(const tw_energy_job *job) {
    const tw_log *log = &job->log;
    return TW_JSON_OBJECT({
        {"rows", tw_json_count(log->rows)},
        {"rows_left_out", tw_json_count(tw_log_rows_left_out(log))},
        {"seconds", tw_json_number(job->integral.run.seconds)},
        {"gap_seconds", tw_json_number(job->integral.gap_seconds)},
        {"time_column", tw_json_text(log->columns.names[TW_TIME])},
        {"power_column", tw_json_text(log->columns.names[TW_POWER])},
        {"current_column", tw_json_text(log->columns.names[TW_CURRENT])},
        {"voltage_column", tw_json_text(log->columns.names[TW_VOLTAGE])},
        {"energy_column", tw_json_text(log->columns.names[TW_ENERGY])},
    });
}

json_object *tw_energy_report_as_json(const tw_energy_job *job) {
    if (is_list(job->request))
        return TW_JSON_OBJECT(
            {{"governor", tw_json_text(job->governor)}, {"domains", domains_as_json(job, false)}});
    json_object *keys = TW_JSON_OBJECT({
        {"idle_seconds", tw_json_number(job->idle_seconds)},
        {"governor", tw_json_text(job->governor)},
        {"exit_status",
         job->request->command ? tw_json_count((uint64_t)job->subject.exit_status) : NULL},
        {"domains", domains_as_json(job, true)},
        {"log", job->request->log ? log_as_json(job) : NULL},
    });
    return tw_json_merge(tw_energy_as_json(&job->total), keys);
}

static tw_phrase figure(double value) {
    tw_phrase phrase = {"-"};
    if (!isnan(value))
        snprintf(phrase.text, sizeof phrase.text, fabs(value) < 1e6 ? "%.6g" : "%.0f", value);
    return phrase;
}

static void print_use(FILE *stream, int width, const char *name, const tw_energy_use *use,
                      const char *remark) {
    tw_print_line(stream, "%-*s %11s %11s %11s %14s%s%s", width, name, figure(use->joules).text,
                  figure(use->watts).text, figure(use->idle_watts).text,
                  figure(use->dynamic_joules).text, remark ? "  not added: " : "",
                  remark ? remark : "");
}

static void print_uses(FILE *stream, const tw_energy_job *job, int width) {
    size_t readable = 0;
    for (size_t i = 0; i < job->domain_count; i++)
        readable += job->domains[i].domain.readable != 0;
    if (readable == 0)
        return;
    tw_print_line(stream, "%-*s %11s %11s %11s %14s", width, "domain", "joules", "watts",
                  "idle watts", "dynamic joules");
    for (size_t i = 0; job->metering && i < job->domain_count; i++) {
        const twite_energy_domain *domain = &job->domains[i].domain;
        if (domain->readable)
            print_use(stream, width, domain->name, &job->domains[i].use, domain->remark);
    }
    print_use(stream, width, "total", &job->total, NULL);
}

static void print_list(FILE *stream, const tw_energy_job *job, int width) {
    if (job->domain_count > 0)
        tw_print_line(stream, "%-*s  %-8s  %s", width, "domain", "meter", "in the total");
    for (size_t i = 0; i < job->domain_count; i++) {
        const twite_energy_domain *domain = &job->domains[i].domain;
        tw_print_line(stream, "%-*s  %-8s  %s%s", width, domain->name, domain->meter,
                      domain->in_total ? "yes: " : "no: ",
                      domain->in_total ? domain->source : domain->remark);
    }
}

static void print_columns(FILE *stream, const tw_log *log) {
    char names[TW_NOTE_BYTES] = "";
    for (tw_quantity quantity = TW_TIME; quantity < TW_QUANTITIES; quantity++) {
        size_t used = strlen(names);
        if (*log->columns.names[quantity])
            snprintf(names + used, sizeof names - used, ", %s from '%s'",
                     tw_quantity_names[quantity], log->columns.names[quantity]);
    }
    tw_print_line(stream, "%s: %" PRIu64 " rows%s", log->file.name, log->rows, names);
}

void tw_print_energy_report(FILE *stream, const tw_energy_job *job) {
    size_t width = strlen("domain");
    for (size_t i = 0; i < job->domain_count; i++)
        width = tw_max(width, strlen(job->domains[i].domain.name));
    if (job->request->log)
        print_columns(stream, &job->log);
    if (is_list(job->request)) {
        print_list(stream, job, (int)width);
    } else {
        print_uses(stream, job, (int)width);
        tw_print_line(stream, "seconds: %s", figure(job->total.seconds).text);
    }
    if (job->governor)
        tw_print_line(stream, "governor: %s", job->governor);
}
