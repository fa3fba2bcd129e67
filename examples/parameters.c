/* Lists a filter's parameters and sets one by name, as a binding or a dialogue would. */
#include <sfumato.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int main(void) {
    const sfu_filter_info *filter = sfu_filter_find("kuwahara");
    char *params = calloc(1, filter->params_size);
    if (!params)
        return 1;
    memcpy(params, &filter->params_size, sizeof(uint32_t));

    const sfu_param_info *param;
    for (size_t i = 0; (param = sfu_param_at(filter->name, i)); i++) {
        printf("--%-14s %s\n", param->name, param->help);
        if (strcmp(param->name, "radius") == 0)
            *(sfu_number *)(params + param->offset) = (sfu_number)SFU_SET(300);
    }

    sfu_error error;
    if (sfu_params_check(filter->name, params, &error) != SFU_OK)
        puts(error.message);
    free(params);
    return 0;
}
