/* The configuration's settings for the installation, which are read once, at the start. */
#ifndef WARPTREND_CONFIG_CONFIG_SITE_H
#define WARPTREND_CONFIG_CONFIG_SITE_H

#include "base/yaml.h"

typedef struct {
    char *certificate;
    char *key;
} TlsSettings;

typedef struct {
    char *partition;
    char *gres;
    char *constraint;
    char *time;
    char *account;
    char *max_jobs;
    char **options;
    unsigned options_count;
} SlurmSettings;

typedef struct {
    char *days;
    char *gigabytes;
} RetentionSettings;

typedef struct {
    char *reads;
    char **hosts;
    unsigned hosts_count;
    char *files;
    char *run_as;
    char *executor;
    TlsSettings *tls;
    SlurmSettings *slurm;
    RetentionSettings *retention;
} SiteSettings;

enum { SITE_FIELDS = 8 };
extern const cyaml_schema_field_t site_fields[SITE_FIELDS];

/* Answers the same members, with absolute paths, and "slurm" only if that is the executor. */
Json *config_read_site(const SiteSettings *settings, const char *path, GError **error);

#endif
