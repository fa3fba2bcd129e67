/* --try: filters one frame with each setting, and puts the results side by side. */
#ifndef CLI_RUN_CONTACT_SHEET_H
#define CLI_RUN_CONTACT_SHEET_H

#include "run/chain.h"

/* Loads each setting after the recipe's own, so that a wrong one is refused before any work. */
cli_status cli_contact_sheet_check(const cli_recipe *recipe, sfu_error *error);

/* `format` is an extension. The meter counts settings. */
bool cli_contact_sheet_write(const cli_recipe *recipe, cli_source *source, const char *name,
                             const char *format, cli_meter *meter, sfu_error *error);

#endif
