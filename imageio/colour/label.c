#include "imageio/colour/label.h"

#include <string.h>

#include "imageio/colour/profile.h"
#include "imageio/metadata.h"

static bool is_stated(const io_colour_space *space) {
    return space->transfer != IO_TRANSFER_UNSTATED || space->primaries.white.y > 0;
}

/* ---- Reading ------------------------------------------------------------------------------- */

/* A camera set to Adobe RGB embeds no profile. It follows DCF's "option file" rule instead. */
static io_colour_space space_from_exif(const io_metadata *metadata) {
    enum { INTEROPERABILITY_INDEX = 1, COLOUR_SPACE = 40961, UNCALIBRATED = 0xffff };
    static const io_colour_space adobe_rgb = {
        .transfer = IO_TRANSFER_GAMMA,
        .gamma = 563.0 / 256,
        .primaries = {{0.64, 0.33}, {0.21, 0.71}, {0.15, 0.06}, {0.3127, 0.3290}}};
    const io_tag *rule = io_find_tag(metadata, IO_INTEROP_TAGS, INTEROPERABILITY_INDEX);
    const io_tag *space = io_find_tag(metadata, IO_EXIF_TAGS, COLOUR_SPACE);
    return rule && IO_STARTS(rule->value.data, rule->value.size, "R03") && space &&
                   space->value.size == 2 &&
                   io_get_number(space->value.data, 2, IO_BIG_ENDIAN) == UNCALIBRATED
               ? adobe_rgb
               : (io_colour_space){0};
}

void io_read_labels(io_source *source) {
    io_colour_space last = {0}; /* the pages of a stack repeat one profile */
    for (int i = 0; i < source->frame_count; i++) {
        io_frame *frame = &source->frames[i];
        io_blob icc = frame->metadata.icc;
        if (is_stated(&frame->space) || frame->model == IO_MODEL_CMYK)
            continue;
        if (icc.size > 0) {
            if (icc.size != last.profile.size || memcmp(icc.data, last.profile.data, icc.size) != 0)
                last = io_space_from_profile(icc);
            frame->space = last;
            /* A linear profile says that white is 1, however bright the picture is. */
            frame->is_array &= !(io_sample_is_float(frame->sample) && io_space_is_linear(&last));
        } else if (source->animated && i > 0) {
            frame->space = source->frames->space;
        } else if (frame->sample == IO_U8) {
            frame->space = space_from_exif(&frame->metadata);
        }
    }
}

/* ---- Choosing the output's space ----------------------------------------------------------- */

static bool states_in_numbers(const io_sink *sink, const io_colour_space *space) {
    return sink->encoder->can_state && sink->encoder->can_state(space);
}

/* PQ and HLG need a label of numbers or the input's own profile, since none is made for them. */
static bool can_label(const io_sink *sink, const io_colour_space *space, int colours) {
    return states_in_numbers(sink, space) ||
           (sink->encoder->holds & IO_PROFILE &&
            (!io_space_is_hdr(space) || io_profile_suits(space->profile, colours)));
}

static void set_transfer(io_colour_space *space, io_transfer transfer) {
    *space = (io_colour_space){.transfer = transfer, .primaries = space->primaries};
}

/* The space that suits the output's type, before its format's labels are considered. */
static io_colour_space suit_type(const io_sink *sink, const io_write_options *options,
                                 const io_pixels *from, const io_pixels *to) {
    io_colour_space space = from->space;
    bool to_float = io_sample_is_float(to->sample);
    /* Linear light and HDR curves would show bands in 8 bits, so they change to sRGB there. Formats
     * of bare numbers are exempt, and so is linear light under --bits, which only asks for a scale.
     */
    bool to_8_bits =
        to->sample == IO_U8 && from->scale != IO_U8 && !(sink->encoder->holds & IO_NUMBERS);
    if (to_float && !io_stores(sink->encoder, IO_U8))
        set_transfer(&space, IO_TRANSFER_LINEAR); /* as in every format without integers */
    else if (io_space_is_hdr(&space) && to_8_bits)
        space = (io_colour_space){.transfer = IO_TRANSFER_SRGB};
    else if (io_space_is_linear(&space) && !to_float &&
             (io_sample_is_float(from->scale) || (to_8_bits && !options->bits)))
        set_transfer(&space, IO_TRANSFER_SRGB);
    return space;
}

/* The nearest space that the format can state, or that its files are taken to have. */
static io_colour_space suit_format(const io_sink *sink, io_colour_space space,
                                   const io_pixels *from, const io_pixels *to) {
    bool to_float = io_sample_is_float(to->sample);
    bool unchanged = io_same_space(&space, &from->space);
    if (unchanged && sink->same_format && to->colours == from->colours && !to_float)
        return space;
    space.narrow_range = false;
    if (to->colours < 3 || (io_space_is_imaginary(&space) && !(sink->same_format && to_float)))
        space.primaries = (io_primaries){0};
    if (to_float && !can_label(sink, &space, to->colours))
        set_transfer(&space, IO_TRANSFER_LINEAR);
    return can_label(sink, &space, to->colours) ? space
                                                : io_space_for((io_colour_space){0}, to->sample);
}

static void note_change(io_sink *sink, const io_write_options *options, const io_pixels *from,
                        const io_pixels *to) {
    const char *curve = from->space.transfer == IO_TRANSFER_PQ     ? "PQ"
                        : from->space.transfer == IO_TRANSFER_HLG  ? "HLG"
                        : from->space.transfer == IO_TRANSFER_SRGB ? "sRGB"
                                                                   : "their own curve";
    const char *old_type = io_samples[from->scale].name, *new_type = io_samples[to->sample].name;
    bool to_float = io_sample_is_float(to->sample);
    bool new_curve = from->space.transfer != to->space.transfer;
    bool new_primaries =
        !io_same_primaries(io_space_primaries(&from->space), io_space_primaries(&to->space)) ||
        (new_curve && from->space.transfer == IO_TRANSFER_TABLES);
    if (new_curve && to_float) {
        io_note(sink, "%s samples were decoded from %s to linear floats", old_type, curve);
    } else if (new_curve && io_space_is_hdr(&from->space)) {
        io_note(sink, "HDR (%s) was tone-mapped to sRGB; AVIF, JPEG XL and 16-bit PNG keep it",
                curve);
        return;
    } else if (new_curve && io_sample_is_float(from->scale) && io_space_is_linear(&from->space)) {
        if (!options->bits)
            io_note(sink, "%s samples were clipped to 0..1 and sRGB-encoded as %s (see --exposure)",
                    old_type, new_type);
    } else if (new_curve && !new_primaries) {
        io_note(sink, "the samples were converted to the sRGB curve");
    }
    if (new_primaries)
        io_note(sink, "the colours were converted to %s", to_float ? "sRGB's primaries" : "sRGB");
}

void io_choose_space(io_sink *sink, const io_frame *original, const io_write_options *options,
                     io_conversion *conversion) {
    io_pixels *from = &conversion->from, *to = &conversion->to;
    from->space = io_space_for(original->space, from->scale);
    if (from->colours < 3)
        from->space.primaries = (io_primaries){0};
    /* The frames of an animation share one label. */
    if (sink->animated && sink->index > 0) {
        to->space = sink->frame.space;
        return;
    }
    /* --out-type f32 keeps an integer picture's numbers, and so their meaning. */
    bool keeps_numbers = io_sample_is_float(to->sample) && !io_sample_is_float(to->scale);
    to->space = keeps_numbers ? from->space : suit_type(sink, options, from, to);
    bool bare_numbers =
        sink->encoder->holds & IO_NUMBERS && io_same_space(&from->space, &to->space);
    if (!keeps_numbers && !bare_numbers)
        to->space = suit_format(sink, to->space, from, to);
    note_change(sink, options, from, to);
}

/* ---- Labelling the output ------------------------------------------------------------------ */

/* The input's ICC profile, if it still describes the pixels. One that could not be parsed is passed
 * on. One that another label overrules, such as cICP, is kept only within its format, where that
 * label is kept too. */
static io_blob own_profile(const io_sink *sink, const io_frame *original) {
    return original->space.profile.size > 0                    ? original->space.profile
           : !is_stated(&original->space) || sink->same_format ? original->metadata.icc
                                                               : (io_blob){0};
}

bool io_write_label(io_sink *sink, const io_frame *original, const io_conversion *conversion,
                    sfu_error *error) {
    io_frame *frame = &sink->frame;
    const io_colour_space *space = &conversion->to.space;
    io_colour_space usual = io_space_for((io_colour_space){0}, conversion->to.scale);
    int colours = frame->model == IO_MODEL_CMYK ? 4 : io_frame_colours(frame) >= 3 ? 3 : 1;
    bool needs_label = colours == 4 || !io_same_space(space, &usual);
    bool named = states_in_numbers(sink, space);
    frame->space = *space;
    frame->metadata.icc = frame->metadata.colour_chunks = (io_blob){0};
    if (!(sink->encoder->holds & IO_PROFILE) || (sink->strip && !needs_label) ||
        (sink->animated && sink->index > 0))
        return true;
    if (io_same_space(&conversion->from.space, space)) {
        io_blob profile = own_profile(sink, original);
        /* For PQ and HLG, cICP and nclx are more widely understood than a profile. */
        if (io_profile_suits(profile, colours) &&
            (sink->same_format || !(named && io_space_is_hdr(space))))
            frame->metadata.icc = profile;
        if (sink->same_format && (frame->metadata.icc.size > 0 || profile.size == 0))
            frame->metadata.colour_chunks = original->metadata.colour_chunks;
    }
    if (!needs_label || named || colours == 4 || frame->metadata.icc.size > 0 ||
        frame->metadata.colour_chunks.size > 0)
        return true;
    if (io_space_is_hdr(space) || space->narrow_range) {
        io_note(sink, "the samples keep their curve, but not its label");
        return true;
    }
    bool made = io_save_profile(io_create_profile(space, colours), &sink->made_profile, error);
    frame->metadata.icc = sink->made_profile;
    return made;
}
