#include "imageio/adapt.h"

#include <math.h>

#include "imageio/colour/label.h"
#include "imageio/orientation.h"

/* ---- The type ------------------------------------------------------------------------------ */

/* Of the types that the format stores, the one that loses least. */
static io_sample nearest_sample(const io_encoder *encoder, io_sample wanted, io_sample scale) {
    if (io_stores(encoder, wanted))
        return wanted;
    if (io_sample_is_float(wanted) && io_stores(encoder, IO_F32))
        return IO_F32;
    if (io_samples[scale].size > 1 && io_stores(encoder, IO_U16))
        return IO_U16;
    return io_stores(encoder, IO_U8) ? IO_U8 : IO_F32;
}

static io_sample wanted_sample(const io_frame *original, const io_write_options *options) {
    bool widened = options->out_type == SFU_F32 || options->out_type == SFU_F64;
    return widened ? io_sample_of(options->out_type) : original->sample;
}

static void note_type(io_sink *sink, io_sample wanted, const io_conversion *conversion) {
    const io_pixels *from = &conversion->from, *to = &conversion->to;
    const char *old_name = io_samples[wanted].name, *new_name = io_samples[to->sample].name;
    bool to_float = io_sample_is_float(to->sample);
    /* Tone mapping, and a change between linear floats and integers, have notes of their own. */
    bool from_float = io_sample_is_float(from->scale);
    if (to->sample == wanted || wanted == IO_BOOL ||
        ((from_float != to_float || io_space_is_hdr(&from->space)) &&
         from->space.transfer != to->space.transfer))
        return;
    if (io_sample_is_float(wanted) && !from_float && !to_float)
        io_note(sink, "%s samples were rounded and clamped to %s", old_name, new_name);
    else if (!to_float)
        io_note(sink, "%s samples were scaled from their full range to %s", old_name, new_name);
    else if (wanted == IO_F64)
        io_note(sink, "double samples were rounded to float");
}

static bool choose_type(io_sink *sink, const io_frame *original, const io_write_options *options,
                        io_conversion *conversion, sfu_error *error) {
    const io_encoder *encoder = sink->encoder;
    io_pixels *from = &conversion->from, *to = &conversion->to;
    bool widened = options->out_type == SFU_F32 || options->out_type == SFU_F64;
    from->scale = original->sample;
    if (options->bits) {
        to->sample = options->bits == 8 ? IO_U8 : IO_U16;
        if (!io_stores(encoder, to->sample))
            return io_fail(error, "%s cannot hold --bits %d", encoder->name, options->bits);
    } else {
        io_sample wanted = wanted_sample(original, options);
        bool is_own = sink->same_format && wanted == original->sample &&
                      encoder->own_samples & IO_BIT(wanted);
        to->sample = is_own ? wanted : nearest_sample(encoder, wanted, from->scale);
    }
    bool to_float = io_sample_is_float(to->sample);
    to->scale = to_float && widened ? from->scale : to->sample;
    return true;
}

/* ---- The channels -------------------------------------------------------------------------- */

/* Says what the channels mean in the output file. With --alpha none, RGBA is filtered as four plain
 * channels, and is still RGBA afterwards. */
static io_model describe_channels(const io_encoder *encoder, const io_frame *original,
                                  const sfu_image *shape, io_pixels *from) {
    io_model model = original->model;
    from->alpha = shape->alpha ? (sfu_alpha)shape->alpha : original->alpha;
    if (model == IO_MODEL_ARRAY && !from->alpha && !(encoder->holds & (IO_BANDS | IO_NUMBERS)))
        from->alpha = io_usual_alpha(shape->channels);
    from->colours = shape->channels - (from->alpha != SFU_ALPHA_NONE);
    if (model == IO_MODEL_ARRAY)
        return from->colours == 1 || from->colours == 3 ? IO_MODEL_PICTURE : IO_MODEL_BANDS;
    return model;
}

static io_model choose_colours(io_sink *sink, io_model model, io_conversion *conversion) {
    unsigned holds = sink->encoder->holds;
    int given = conversion->from.colours, *colours = &conversion->to.colours;
    *colours = given;
    if (holds & (IO_NUMBERS | (model == IO_MODEL_CMYK ? IO_CMYK : IO_BANDS)))
        return model;
    if (model == IO_MODEL_CMYK) {
        conversion->cmyk_to_rgb = true;
        *colours = 3;
        io_note(sink, "CMYK was converted to RGB");
    } else if (given != 1 && given != 3) {
        *colours = given == 2 || holds & IO_ONLY_GREY ? 1 : 3;
        io_note(sink, "only the first %d of %d channels %s written", *colours, given,
                *colours == 1 ? "was" : "were");
    }
    if (*colours == 3 && holds & IO_ONLY_GREY) {
        *colours = 1;
        io_note(sink, "colour was converted to grey");
    } else if (*colours == 1 && !(holds & (IO_GREY | IO_ONLY_GREY))) {
        *colours = 3;
    }
    return IO_MODEL_PICTURE;
}

static sfu_alpha choose_alpha(io_sink *sink, sfu_alpha given) {
    unsigned holds = sink->encoder->holds;
    if (!given ||
        holds & (IO_NUMBERS | (given == SFU_ALPHA_STRAIGHT ? IO_STRAIGHT : IO_PREMULTIPLIED)))
        return given;
    if (holds & (IO_STRAIGHT | IO_PREMULTIPLIED))
        return holds & IO_STRAIGHT ? SFU_ALPHA_STRAIGHT : SFU_ALPHA_PREMULTIPLIED;
    io_note(sink, "alpha was flattened onto white");
    return SFU_ALPHA_NONE;
}

/* ---- The metadata -------------------------------------------------------------------------- */

static io_metadata choose_metadata(io_sink *sink, const io_frame *original) {
    io_metadata metadata = sink->strip ? (io_metadata){0} : original->metadata;
    if (io_swaps_axes(original->orientation))
        metadata.resolution =
            (io_resolution){metadata.resolution.y, metadata.resolution.x, metadata.resolution.unit};
    if (!sink->same_format && original->caveat)
        io_note(sink, "%s", original->caveat);
    if (!sink->same_format)
        metadata.own = (io_blob){0};
    return metadata;
}

bool io_adapt(io_sink *sink, const io_frame *original, const sfu_image *shape,
              const io_write_options *options, io_conversion *conversion, sfu_error *error) {
    const io_encoder *encoder = sink->encoder;
    if (encoder->longest_side && io_max(shape->width, shape->height) > encoder->longest_side)
        return io_fail(error, "%s holds at most %d pixels a side, not %dx%d; try TIFF or PNG",
                       encoder->name, encoder->longest_side, shape->width, shape->height);
    *conversion = (io_conversion){.from.sample = io_sample_of(shape->type),
                                  .width = shape->width,
                                  .gain = exp2(options->exposure),
                                  .ink_profile = original->metadata.icc};
    if (!choose_type(sink, original, options, conversion, error))
        return false;
    io_model model = describe_channels(encoder, original, shape, &conversion->from);
    model = choose_colours(sink, model, conversion);
    io_choose_space(sink, original, options, conversion);
    if (!options->bits)
        note_type(sink, wanted_sample(original, options), conversion);
    const io_pixels *to = &conversion->to;
    conversion->to.alpha = choose_alpha(sink, conversion->from.alpha);
    if (model == IO_MODEL_CMYK && conversion->gain != 1)
        return io_fail(error, "--exposure does not apply to CMYK");
    sink->frame = (io_frame){.width = shape->width,
                             .height = shape->height,
                             .channels = io_pixels_channels(to),
                             .sample = to->sample,
                             .alpha = to->alpha,
                             .model = model,
                             .delay = original->delay};
    sink->frame.metadata = choose_metadata(sink, original);
    return io_write_label(sink, original, conversion, error);
}
