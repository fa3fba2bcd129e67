/* What users may mean by a word that is no misspelling, but the name of a job or another program's
 * term. */
#ifndef CLI_COMMAND_SUGGESTIONS_H
#define CLI_COMMAND_SUGGESTIONS_H

#include <sfumato.h>

/* The filters for the job, as they would follow "did you mean"; or NULL. */
const char *cli_suggest_filter(const char *word);

/* The option of `filter`, which may be NULL, or of the whole run that does what the one with this
 * name or letter does elsewhere; or NULL. The name has no dashes, and need not end in a 0. */
const sfu_param_info *cli_suggest_option(const sfu_filter_info *filter, const char *name,
                                         size_t length);

/* A remark for a word that asks for what the program does not do; or NULL. */
const char *cli_suggest_nothing(const char *word, size_t length);

#endif
