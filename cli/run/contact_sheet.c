/* Each setting filters the whole frame at full size, so the sheet shows just what the command would
 * write. Rows are reduced as they pass, and no result is held whole. The crop must therefore be
 * chosen beforehand, for which the last setting runs once more. */
#include "run/contact_sheet.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "command/parser.h"
#include "command/sweep.h"
#include "imageio/writer.h"
#include "run/console.h"
#include "run/still.h"
#include "sheet/canvas.h"

/* The variant that filters nothing. */
enum { ORIGINAL = -1 };

enum { MOST_COLUMNS = 4 };

typedef struct contact_sheet {
    const cli_recipe *recipe;
    cli_still still;
    cli_display display;
    cli_framing framing;
    cli_canvas canvas;
    /* What a command hides must not show in its output, so the sheet then has no original. */
    bool has_original;
    sfu_size cells;
} contact_sheet;

/* ---- Variants ------------------------------------------------------------------------------ */

typedef struct loaded_variant {
    cli_command command;
    cli_recipe recipe;
} loaded_variant;

/* Free the variant whatever the result. */
static cli_status load_variant(const cli_recipe *first, int index, loaded_variant *variant,
                               sfu_error *error) {
    *variant = (loaded_variant){0};
    cli_status status = cli_command_vary(first->command, index, &variant->command, error);
    return status != CLI_DONE
               ? status
               : cli_recipe_load_variant(&variant->command, first, &variant->recipe, error);
}

static void free_variant(loaded_variant *variant) {
    cli_recipe_free(&variant->recipe);
    cli_command_free(&variant->command);
}

cli_status cli_contact_sheet_check(const cli_recipe *recipe, sfu_error *error) {
    cli_status status = CLI_DONE;
    for (int i = 1; status == CLI_DONE && i < cli_variant_count(recipe->command); i++) {
        loaded_variant variant;
        status = load_variant(recipe, i, &variant, error);
        free_variant(&variant);
    }
    return status;
}

/* A preview as it is displayed. */
typedef struct views {
    sfu_image reduced, crop, samples;
} views;

static void free_views(views *shown) {
    free(shown->reduced.data);
    free(shown->crop.data);
    free(shown->samples.data);
}

static bool view_recipe(const contact_sheet *sheet, const cli_recipe *recipe, cli_display *display,
                        views *shown, sfu_error *error) {
    double exposure = recipe->settings->exposure.value;
    cli_preview preview;
    bool done =
        cli_preview_begin(&preview, &sheet->framing, display, recipe->settings->origin, error) &&
        cli_still_filter(&sheet->still, recipe, &preview, error) &&
        cli_display_fit(display, &preview.samples, error) &&
        cli_display_show(display, &preview.reduced, exposure, &shown->reduced, error) &&
        cli_display_show(display, &preview.crop, exposure, &shown->crop, error) &&
        cli_display_show(display, &preview.samples, exposure, &shown->samples, error);
    cli_preview_free(&preview);
    return done;
}

static bool tries_exposure(const cli_command *command) {
    for (int i = 0; i < command->settings.sweep_count; i++)
        if (command->sweeps[i].step < 0)
            return true;
    return false;
}

/* Start `shown` zeroed, and free it whatever the result. */
static bool view(const contact_sheet *sheet, int index, cli_display *display, views *shown,
                 sfu_error *error) {
    if (index == ORIGINAL) {
        cli_settings settings = *sheet->recipe->settings;
        settings.origin = (sfu_point){0, 0};
        if (tries_exposure(sheet->recipe->command))
            settings.exposure.value = 0;
        cli_recipe copying = *sheet->recipe;
        copying.settings = &settings;
        copying.step_count = copying.clip_count = 0;
        return view_recipe(sheet, &copying, display, shown, error);
    }
    loaded_variant variant;
    bool done = load_variant(sheet->recipe, index, &variant, error) == CLI_DONE &&
                view_recipe(sheet, &variant.recipe, display, shown, error);
    free_variant(&variant);
    return done;
}

/* ---- The crop ------------------------------------------------------------------------------ */

static bool aim_as_told(contact_sheet *sheet, sfu_error *error) {
    const cli_settings *settings = sheet->recipe->settings;
    sfu_size size = sheet->framing.picture;
    sfu_pair at = settings->try_at;
    if (settings->try_at_percent.option &&
        cli_percent_resolve(&settings->try_at_percent, size, &at, error) != CLI_DONE)
        return false;
    if (at.x >= size.width || at.y >= size.height)
        return io_fail(error, "%s: --try-at %.0f,%.0f lies outside its %dx%d pixels",
                       sheet->still.source->name, at.x, at.y, size.width, size.height);
    cli_framing_aim(&sheet->framing, (sfu_point){(int32_t)at.x, (int32_t)at.y});
    return true;
}

static bool choose_crop(contact_sheet *sheet, sfu_error *error) {
    if (sheet->recipe->settings->try_at.is_set)
        return aim_as_told(sheet, error);
    if (sheet->framing.crop.width == 0)
        return true;
    cli_display display = sheet->display;
    views original = {0}, last = {0};
    bool done =
        view(sheet, ORIGINAL, &display, &original, error) &&
        view(sheet, cli_variant_count(sheet->recipe->command) - 1, &display, &last, error) &&
        cli_framing_aim_at_change(&sheet->framing, &original.samples, &last.samples, error);
    free_views(&original);
    free_views(&last);
    return done;
}

/* ---- Labels and places --------------------------------------------------------------------- */

/* A length in per cent is followed by its pixels, as in "1% (55 px)". */
static void describe_pixels(const contact_sheet *sheet, const cli_sweep *sweep, const char *value,
                            char *text, size_t size) {
    const sfu_param_info *option = sweep->option;
    if (cli_percent_kind_of(option) != CLI_PERCENT_LENGTH || !cli_percent_is_in(option, value) ||
        strpbrk(value, "xX"))
        return;
    cli_percent percent;
    cli_plain_value plain;
    sfu_error ignored;
    sfu_number number = {0};
    sfu_pair pair = {0};
    bool is_pair = option->kind == SFU_PARAM_PAIR;
    if (cli_percent_parse(sheet->recipe->steps[sweep->step].filter, option, value, &percent, &plain,
                          &ignored) == CLI_DONE &&
        cli_percent_resolve(&percent, sheet->framing.picture, is_pair ? (void *)&pair : &number,
                            &ignored) == CLI_DONE)
        snprintf(text, size, " (%g px)", round(10 * (is_pair ? pair.x : number.value)) / 10);
}

static cli_label label_of(const contact_sheet *sheet, int variant) {
    const cli_command *command = sheet->recipe->command;
    cli_label label = {0};
    if (variant == ORIGINAL) {
        const char *kind = sheet->still.source->picture ? "slice" : "frame";
        snprintf(label.lines[0], sizeof label.lines[0], "original");
        if (sheet->still.index > 0)
            snprintf(label.lines[0], sizeof label.lines[0], "original, %s %d", kind,
                     sheet->still.index);
        return label;
    }
    for (int i = 0; i < command->settings.sweep_count; i++) {
        const cli_sweep *sweep = &command->sweeps[i];
        const char *value = cli_variant_value(command, variant, i), *slash = strrchr(value, '/');
        bool names_filter = command->step_count > 1 && sweep->step >= 0;
        char pixels[24] = "";
        describe_pixels(sheet, sweep, value, pixels, sizeof pixels);
        snprintf(label.lines[i], sizeof label.lines[i], "%s%s%s=%.40s%s",
                 names_filter ? command->steps[sweep->step].filter->name : "",
                 names_filter ? " " : "", sweep->option->name, slash ? slash + 1 : value, pixels);
    }
    return label;
}

static sfu_size measure_labels(const contact_sheet *sheet) {
    sfu_size size = {0, sheet->recipe->settings->sweep_count};
    for (int variant = ORIGINAL; variant < cli_variant_count(sheet->recipe->command); variant++) {
        cli_label label = label_of(sheet, variant);
        for (int i = 0; i < size.height; i++)
            size.width = io_max(size.width, (int)strlen(label.lines[i]));
    }
    return size;
}

/* With two sweeps, each row has one value of the first, and opens with the original. With one, the
 * cells follow the original in rows of equal length. */
static sfu_size count_cells(const contact_sheet *sheet) {
    const cli_sweep *sweeps = sheet->recipe->command->sweeps;
    if (sheet->recipe->settings->sweep_count == 2)
        return (sfu_size){sheet->has_original + sweeps[1].count, sweeps[0].count};
    int count = sheet->has_original + sweeps[0].count, rows = (count - 1) / MOST_COLUMNS + 1;
    return (sfu_size){(count - 1) / rows + 1, rows};
}

static sfu_point cell_of(const contact_sheet *sheet, int variant) {
    int columns = sheet->cells.width;
    if (sheet->recipe->settings->sweep_count == 2) {
        columns -= sheet->has_original;
        return (sfu_point){sheet->has_original + variant % columns, variant / columns};
    }
    int index = sheet->has_original + variant;
    return (sfu_point){index % columns, index / columns};
}

/* ---- The whole ----------------------------------------------------------------------------- */

static bool draw(contact_sheet *sheet, int variant, sfu_error *error) {
    views shown = {0};
    cli_label label = label_of(sheet, variant);
    bool done = view(sheet, variant, &sheet->display, &shown, error);
    int copies =
        variant == ORIGINAL && sheet->recipe->settings->sweep_count == 2 ? sheet->cells.height : 1;
    for (int i = 0; done && i < copies; i++)
        cli_canvas_draw(&sheet->canvas,
                        variant == ORIGINAL ? (sfu_point){0, i} : cell_of(sheet, variant), &label,
                        &shown.reduced, &shown.crop);
    free_views(&shown);
    return done;
}

static bool draw_all(contact_sheet *sheet, cli_meter *meter, sfu_error *error) {
    const cli_settings *settings = sheet->recipe->settings;
    const cli_still *still = &sheet->still;
    int count = cli_variant_count(sheet->recipe->command);
    meter->expected = count;
    sheet->display = cli_display_for(still->source, still->index, &still->frame, settings);
    sheet->framing = cli_framing_for((sfu_size){still->frame.width, still->frame.height});
    sheet->has_original = !settings->hides;
    sheet->cells = count_cells(sheet);
    if (sheet->display.range.is_set && sheet->display.range.x == sheet->display.range.y)
        return io_fail(error, "--range must not be empty");
    if (!choose_crop(sheet, error) || !cli_canvas_init(&sheet->canvas, &sheet->framing,
                                                       sheet->cells, measure_labels(sheet), error))
        return false;
    for (int variant = sheet->has_original ? ORIGINAL : 0; variant < count; variant++) {
        if (!draw(sheet, variant, error))
            return false;
        meter->frames = variant + 1;
    }
    return true;
}

static bool save(const sfu_image *image, const char *name, const char *format,
                 const cli_settings *settings, sfu_error *error) {
    io_write_options options = {.format = format,
                                .quality = (int)settings->quality.value,
                                .quality_given = settings->quality.is_set};
    io_writer *writer = io_writer_open(name, &options, NULL, error);
    bool saved = writer && io_writer_begin_frame(writer, image, error) &&
                 io_writer_write(writer, image, error) && io_writer_commit(writer, error);
    io_writer_close(writer);
    return saved;
}

bool cli_contact_sheet_write(const cli_recipe *recipe, cli_source *source, const char *name,
                             const char *format, cli_meter *meter, sfu_error *error) {
    contact_sheet sheet = {.recipe = recipe};
    bool done = cli_still_take(&sheet.still, source, recipe->settings, error) &&
                draw_all(&sheet, meter, error) &&
                save(&sheet.canvas.image, name, format, recipe->settings, error);
    sfu_rect crop = sheet.framing.crop;
    if (done && recipe->settings->verbose && crop.width > 0)
        cli_console_say("%s: the crops show %d,%d,%d,%d", source->name, crop.x, crop.y, crop.width,
                        crop.height);
    free(sheet.canvas.image.data);
    cli_still_free(&sheet.still);
    return done;
}
