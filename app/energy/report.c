#include "app/energy/report.h"

#include <inttypes.h>
#include <math.h>
#include <string.h>

#include "app/cli/console.h"
#include "app/energy/meters.h"
#include "core/integer.h"

/* Returns their count. A log is one domain, which is made in `room`. */
static size_t domains_of(const tw_energy_job *job, tw_domain_use *room,
                         const tw_domain_use **domains) {
    if (job->metering)
        return tw_metering_domains(job->metering, domains);
    *room = (tw_domain_use){{.name = TW_LOG_DOMAIN,
                             .meter = "log",
                             .source = job->log.lines.file.name,
                             .readable = true,
                             .in_total = true},
                            .use = job->total};
    *domains = room;
    return 1;
}

static const char *governor_of(const tw_energy_job *job) {
    return job->metering ? tw_metering_governor(job->metering) : NULL;
}

static bool is_list(const tw_energy_request *request) {
    return !request->command && !request->log;
}

static json_object *domains_as_json(const tw_energy_job *job, bool with_use) {
    tw_domain_use room;
    const tw_domain_use *domains = NULL;
    json_object *list = tw_json_array();
    for (size_t i = 0, count = domains_of(job, &room, &domains); i < count; i++) {
        const twite_energy_domain *domain = &domains[i].domain;
        json_object *keys = TW_JSON_OBJECT({
            {"name", tw_json_text(domain->name)},
            {"meter", tw_json_text(domain->meter)},
            {"source", tw_json_text(domain->source)},
            {"readable", tw_json_boolean(domain->readable)},
            {"in_total", tw_json_boolean(domain->in_total)},
            {"remark", tw_json_text(domain->remark)},
        });
        tw_json_append(list,
                       with_use ? tw_json_merge(tw_energy_as_json(&domains[i].use), keys) : keys);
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

json_object *tw_energy_report_as_json(const tw_energy_job *job, const tw_energy_request *request) {
    if (is_list(request))
        return TW_JSON_OBJECT({{"governor", tw_json_text(governor_of(job))},
                               {"domains", domains_as_json(job, false)}});
    json_object *keys = TW_JSON_OBJECT({
        {"idle_seconds", tw_json_number(job->idle_seconds)},
        {"governor", tw_json_text(governor_of(job))},
        {"exit_status",
         request->command ? tw_json_count((uint64_t)job->subject.exit_status) : NULL},
        {"domains", domains_as_json(job, true)},
        {"log", request->log ? log_as_json(job) : NULL},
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

static void print_uses(FILE *stream, const tw_energy_job *job, const tw_domain_use *domains,
                       size_t count, int width) {
    size_t readable = 0;
    for (size_t i = 0; i < count; i++)
        readable += domains[i].domain.readable != 0;
    if (readable == 0)
        return;
    tw_print_line(stream, "%-*s %11s %11s %11s %14s", width, "domain", "joules", "watts",
                  "idle watts", "dynamic joules");
    for (size_t i = 0; job->metering && i < count; i++) {
        if (domains[i].domain.readable)
            print_use(stream, width, domains[i].domain.name, &domains[i].use,
                      domains[i].domain.remark);
    }
    print_use(stream, width, "total", &job->total, NULL);
}

static void print_list(FILE *stream, const tw_domain_use *domains, size_t count, int width) {
    if (count > 0)
        tw_print_line(stream, "%-*s  %-8s  %s", width, "domain", "meter", "in the total");
    for (size_t i = 0; i < count; i++) {
        const twite_energy_domain *domain = &domains[i].domain;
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
    tw_print_line(stream, "%s: %" PRIu64 " rows%s", log->lines.file.name, log->rows, names);
}

void tw_print_energy_report(FILE *stream, const tw_energy_job *job,
                            const tw_energy_request *request) {
    tw_domain_use room;
    const tw_domain_use *domains = NULL;
    size_t count = domains_of(job, &room, &domains);
    size_t width = strlen("domain");
    for (size_t i = 0; i < count; i++)
        width = tw_max(width, strlen(domains[i].domain.name));
    if (request->log)
        print_columns(stream, &job->log);
    if (is_list(request)) {
        print_list(stream, domains, count, (int)width);
    } else {
        print_uses(stream, job, domains, count, (int)width);
        tw_print_line(stream, "seconds: %s", figure(job->total.seconds).text);
    }
    if (governor_of(job))
        tw_print_line(stream, "governor: %s", governor_of(job));
}
