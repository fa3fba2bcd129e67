/* sfumato: neighbourhood image filters on CPU vector units, CUDA and OpenCL.
 *
 *     sfu_image in = sfu_image_packed(pixels, SFU_U8, width, height, 3);
 *     sfu_image out = sfu_image_packed(result, SFU_U8, width, height, 3);
 *     sfu_box_params box = {.struct_size = sizeof box, .radius = SFU_SET(8)};
 *     sfu_error error;
 *     if (sfu_box(NULL, &box, &in, &out, &error) != SFU_OK)
 *         fprintf(stderr, "%s\n", error.message);
 *
 * Structs that start with `struct_size` grow only at their end: set it to the struct's sizeof, and
 * leave at zero whatever should take its default. Enumerations are stored as int32_t.
 *
 * Every function may be called from any thread, and contexts and plans may be shared between
 * threads. The library never prints, exits or aborts. */
#ifndef SFUMATO_H
#define SFUMATO_H

#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#if !defined SFU_API && defined _WIN32
#define SFU_API
#elif !defined SFU_API
#define SFU_API __attribute__((visibility("default")))
#endif

#define SFU_VERSION_MAJOR 1
#define SFU_VERSION_MINOR 1
#define SFU_VERSION_PATCH 0

/* The version of the library in use, as "MAJOR.MINOR.PATCH". */
SFU_API const char *sfu_version(void);

/* ---- Errors -------------------------------------------------------------------------------- */

typedef enum sfu_status {
    SFU_OK = 0,
    SFU_ERROR_INVALID = 1,  /* a parameter or an image is wrong, or past a limit */
    SFU_ERROR_MEMORY = 2,   /* host or device memory ran out */
    SFU_ERROR_DEVICE = 3,   /* the device is missing, failed, or cannot do this */
    SFU_ERROR_CANCELLED = 4 /* the progress callback asked to stop */
} sfu_status;

/* A call that fails writes one line here that names the cause. The pointer may be NULL. */
typedef struct sfu_error {
    char message[512];
} sfu_error;

/* ---- Images -------------------------------------------------------------------------------- */

#define SFU_MAX_SIDE 1000000

typedef enum sfu_type {
    SFU_U8 = 1,
    SFU_U16 = 2,
    SFU_F32 = 3,
    SFU_F64 = 4,
    SFU_I16 = 5,
    SFU_F16 = 6 /* IEEE 754 half precision. It is filtered as f32, and then rounded */
} sfu_type;

/* How a pixel's channels are stored. The A is the last channel, and may be absent: RGBA also
 * stands for grey, RGB and any number of bands, and BGRA for BGR. Otherwise the blue-first orders
 * need 4 channels. */
typedef enum sfu_order {
    SFU_ORDER_RGBA = 0,
    SFU_ORDER_BGRA = 1,
    SFU_ORDER_ARGB = 2,
    SFU_ORDER_ABGR = 3
} sfu_order;

/* Opaque is an integer type's largest value, or 1.0. With SFU_ALPHA_NONE every channel is filtered
 * alike. */
typedef enum sfu_alpha {
    SFU_ALPHA_NONE = 0,
    SFU_ALPHA_STRAIGHT = 1,
    SFU_ALPHA_PREMULTIPLIED = 2
} sfu_alpha;

/* A device address is a CUDA pointer, or comes from sfu_image_alloc on the same context. */
typedef enum sfu_memory { SFU_MEMORY_HOST = 0, SFU_MEMORY_DEVICE = 1 } sfu_memory;

/* A borrowed view of pixels. Stored channel c of pixel (x, y) lies at the byte address
 *
 *     data + y * row_stride + x * pixel_stride + c * channel_stride
 *
 * Strides may be negative, and in a source also zero. The address and the strides are multiples of
 * the sample's size. Bytes between a row's first and last sample may be read; only samples are
 * written. */
typedef struct sfu_image {
    int32_t type; /* sfu_type */
    int32_t width, height, channels;
    int64_t row_stride, pixel_stride, channel_stride;
    int32_t order;    /* sfu_order */
    int32_t alpha;    /* sfu_alpha */
    int32_t memory;   /* sfu_memory */
    int32_t reserved; /* 0 */
    void *data;
} sfu_image;

typedef struct sfu_point {
    int32_t x, y;
} sfu_point;

typedef struct sfu_size {
    int32_t width, height;
} sfu_size;

typedef struct sfu_rect {
    int32_t x, y, width, height;
} sfu_rect;

/* The bytes in one sample, or 0 if `type` is no sfu_type. */
SFU_API size_t sfu_type_size(int32_t type);

/* Views of host memory without gaps or alpha: RGBRGB..., and RR...GG...BB... */
SFU_API sfu_image sfu_image_packed(void *data, sfu_type type, int32_t width, int32_t height,
                                   int32_t channels);
SFU_API sfu_image sfu_image_planar(void *data, sfu_type type, int32_t width, int32_t height,
                                   int32_t channels);

/* A view of the part of `image` that `rect` covers. It must lie inside. */
SFU_API sfu_image sfu_image_crop(const sfu_image *image, sfu_rect rect);

/* ---- Devices and contexts ------------------------------------------------------------------ */

typedef struct sfu_device_info {
    const char *name;        /* "cpu", "cpu:avx2", "cuda:0"; of a missing back end, "cuda" */
    const char *description; /* the hardware, or why it cannot be used */
    int32_t usable;
} sfu_device_info;

/* Calls `visit` for each device, and for each back end that has none. `info` lasts for the call. */
SFU_API void sfu_devices(void (*visit)(void *user, const sfu_device_info *info), void *user);

/* One device with its threads or its queue. Wherever a context is asked for, NULL stands for a
 * shared one on "cpu". A CPU context still works in the child of a fork; a GPU context, and any new
 * one on a GPU that was used before the fork, reports an error there. */
typedef struct sfu_context sfu_context;

typedef struct sfu_context_params {
    uint32_t struct_size;
    int32_t threads;        /* default: one for each core that the process may run on */
    int32_t block_size;     /* GPU threads per block; changes speed only */
    int32_t reserved;       /* 0 */
    uint64_t memory_budget; /* GPU bytes that one run may use; default: what is free */
    const char *device;     /* default "cpu". A named device never falls back to another */
} sfu_context_params;

/* `params` may be NULL. */
SFU_API sfu_status sfu_context_create(const sfu_context_params *params, sfu_context **context,
                                      sfu_error *error);

/* Its plans and images must go first. Does nothing with NULL. */
SFU_API void sfu_context_destroy(sfu_context *context);

/* The device's full name, such as "cpu:avx2" or "cuda:0". */
SFU_API const char *sfu_context_device(const sfu_context *context);

/* Allocates packed pixels for the type, size, channels and memory in `image`, and fills in its data
 * and strides. Device memory keeps pixels on a GPU between filters; sfu_convert moves them. */
SFU_API sfu_status sfu_image_alloc(sfu_context *context, sfu_image *image, sfu_error *error);

/* Frees what sfu_image_alloc gave, and clears `data`. */
SFU_API void sfu_image_free(sfu_context *context, sfu_image *image);

/* ---- Parameters ---------------------------------------------------------------------------- */

/* A number, or an (x, y) pair, that says whether it was given: `.radius = SFU_SET(0)`. */
typedef struct sfu_number {
    double value;
    int64_t is_set;
} sfu_number;

typedef struct sfu_pair {
    double x, y;
    int64_t is_set;
} sfu_pair;

/* clang-format off */
#define SFU_SET(value) {(double)(value), 1}
#define SFU_SET_XY(x, y) {(double)(x), (double)(y), 1}
/* clang-format on */

/* A kernel, an aperture or a footprint: a host image of any type, or the name of a built-in one. A
 * plan copies what it needs. */
typedef struct sfu_weights {
    const sfu_image *image;
    const char *name;
} sfu_weights;

/* A list of up to 4096 rectangles. A plan copies it. */
typedef struct sfu_rects {
    const sfu_rect *items;
    size_t count;
} sfu_rects;

/* In each of these choices, 0 stands for the filter's default. */

typedef enum sfu_border {
    SFU_BORDER_RENORMALIZE = 1, /* the weights inside are scaled up to the kernel's sum */
    SFU_BORDER_REFLECT = 2,     /* c b a [a b c] c b a */
    SFU_BORDER_MIRROR = 3,      /*   c b [a b c] b a   */
    SFU_BORDER_NEAREST = 4,     /*   a a [a b c] c c   */
    SFU_BORDER_WRAP = 5,        /*   b c [a b c] a b   */
    SFU_BORDER_ZERO = 6,        /*   0 0 [a b c] 0 0, and transparent if there is alpha */
    SFU_BORDER_CONSTANT = 7     /*   v v [a b c] v v, and opaque; v is `border_value` */
} sfu_border;

/* Linear light decodes integer colours with the sRGB curve, and encodes the result again. */
typedef enum sfu_light { SFU_LIGHT_STORED = 1, SFU_LIGHT_LINEAR = 2 } sfu_light;

/* What becomes of missing samples: NaN, and any that equal `nodata`. */
typedef enum sfu_nan {
    SFU_NAN_PROPAGATE = 1, /* every output that weighs one is missing too */
    SFU_NAN_SKIP = 2,      /* the other weights are scaled up in its place, which fills holes */
    SFU_NAN_PRESERVE = 3   /* as skip, but a missing sample stays missing */
} sfu_nan;

typedef enum sfu_rounding { SFU_ROUNDING_NEAREST = 1, SFU_ROUNDING_DOWN = 2 } sfu_rounding;

typedef enum sfu_method {
    SFU_METHOD_AUTO = 1,
    SFU_METHOD_DIRECT = 2,
    SFU_METHOD_SEPARABLE = 3,
    SFU_METHOD_FFT = 4,
    SFU_METHOD_RESAMPLE = 5
} sfu_method;

typedef enum sfu_style {
    SFU_STYLE_CLASSIC = 1,
    SFU_STYLE_DISJOINT = 2,
    SFU_STYLE_GENERALIZED = 3,
    SFU_STYLE_ANISOTROPIC = 4
} sfu_style;

typedef enum sfu_guide { SFU_GUIDE_COLOR = 1, SFU_GUIDE_VALUE = 2, SFU_GUIDE_LUMA = 3 } sfu_guide;

typedef enum sfu_depth_kind {
    SFU_DEPTH_DISPARITY = 1, /* larger is nearer */
    SFU_DEPTH_INVERTED = 2,  /* larger is farther */
    SFU_DEPTH_DISTANCE = 3   /* 1/z is taken */
} sfu_depth_kind;

/* Every filter's parameters start with these. */
#define SFU_COMMON_PARAMS                                                                          \
    uint32_t struct_size;                                                                          \
    int32_t border; /* sfu_border; default renormalize, or reflect for a given kernel */           \
    int32_t light;  /* sfu_light; default stored, or linear for bokeh and defocus */               \
    int32_t nan;    /* sfu_nan; default propagate */                                               \
    sfu_rect region /* filter only here, and copy the rest; default everywhere */

/* Every filter's parameters also hold these, further on.
 *
 * `nodata` marks missing colour samples, in any type, and missing results are written as it. A
 * valid result that would equal it gets the next value. With it, `nan` defaults to preserve, unless
 * the kernel cannot skip.
 *
 * The union of `region`, `regions` and `ellipses` is filtered, and the rest is copied.
 *
 * With `border_y`, `border` holds along x only. A constant border is a stored sample like any
 * other: the source's type must hold it, and NaN or `nodata` is missing. guided and defocus take
 * one border for both axes, and not a constant one. */
#define SFU_MORE_COMMON_PARAMS                                                                     \
    sfu_number nodata;                                                                             \
    sfu_rects regions;                                                                             \
    sfu_rects ellipses;     /* each touches the four sides of its rectangle */                     \
    sfu_number feather;     /* default 0: the effect fades over this many pixels outside them */   \
    int32_t invert_mask;    /* the run's mask selects where it is 0 */                             \
    int32_t border_y;       /* sfu_border; default `border` */                                     \
    sfu_number border_value /* default 0: the colours of the constant border, in sample units */

/* The mean of a window. Give a radius or a size. */
typedef struct sfu_box_params {
    SFU_COMMON_PARAMS;
    sfu_number radius; /* 0..10000, default 1: the window is 2 * radius + 1 across */
    sfu_pair size;     /* 1..20001 */
    sfu_number passes; /* 1..100, default 1 */
    int32_t rounding;  /* sfu_rounding; default nearest */
    int32_t reserved;  /* 0 */
    SFU_MORE_COMMON_PARAMS;
} sfu_box_params;

typedef struct sfu_gaussian_params {
    SFU_COMMON_PARAMS;
    sfu_pair sigma;   /* 0..2500, default 1 */
    int32_t method;   /* auto, direct, fft, or resample (8-bit results only) */
    int32_t reserved; /* 0 */
    SFU_MORE_COMMON_PARAMS;
    sfu_pair order;    /* 0..16, default 0: the derivative along each axis, unless its sigma is 0.
                          With one, the default border is reflect, and renormalize is refused */
    sfu_pair truncate; /* default 4: the weights end at this many sigmas, rounded to a pixel */
} sfu_gaussian_params;

/* The unsharp mask: adds `amount` times the difference from a Gaussian blur. */
typedef struct sfu_sharpen_params {
    SFU_COMMON_PARAMS;
    sfu_pair sigma;       /* 0..2500, default 1 */
    sfu_number amount;    /* default 1 */
    sfu_number threshold; /* default 0: smaller differences, in sample units, are left alone */
    SFU_MORE_COMMON_PARAMS;
} sfu_sharpen_params;

/* For both "convolve" and "correlate". */
typedef struct sfu_convolve_params {
    SFU_COMMON_PARAMS;
    sfu_weights kernel; /* required; one channel, sides up to 4097 */
    sfu_pair anchor;    /* inside the kernel; default (width / 2, height / 2) */
    sfu_number offset;  /* default 0: added to the colours before rounding */
    int32_t valid;      /* keep only the outputs whose window lies inside the image */
    int32_t normalize;  /* divide the kernel by its sum */
    int32_t method;     /* auto, direct, separable or fft */
    int32_t reserved;   /* 0 */
    SFU_MORE_COMMON_PARAMS;
} sfu_convolve_params;

/* The lens of bokeh and defocus. Its aperture is a disc, unless blades or an aperture are given. */
#define SFU_LENS_PARAMS                                                                            \
    sfu_number radius;             /* may be fractional */                                         \
    sfu_number blades;             /* a regular polygon */                                         \
    sfu_number rotation;           /* degrees, clockwise */                                        \
    sfu_weights aperture;          /* a picture, or square, heart, star, ring or line, by name */  \
    sfu_number highlights;         /* default 0: the gain that makes clipped lights glow */        \
    sfu_number highlight_threshold /* 0..1, default 0.95 */

/* The radius is 0..2048. Its default is 6, or the size of an aperture picture. */
typedef struct sfu_bokeh_params {
    SFU_COMMON_PARAMS;
    SFU_LENS_PARAMS;
    int32_t correlate; /* rotate the aperture by 180 degrees */
    int32_t method;    /* auto, direct or fft */
    SFU_MORE_COMMON_PARAMS;
} sfu_bokeh_params;

/* Squares and sectors are clipped to the image, so the border does not apply. */
typedef struct sfu_kuwahara_params {
    SFU_COMMON_PARAMS;
    sfu_number radius;       /* 0..255 (64 for the sector styles), default 6 */
    sfu_number size;         /* disjoint: 1..511, in place of 2 * radius + 1 */
    sfu_number sharpness;    /* generalized and anisotropic: default 8 */
    sfu_number eccentricity; /* anisotropic: 0..2, default 1 */
    sfu_number uniformity;   /* anisotropic: default 2 */
    int32_t style;           /* sfu_style; default classic */
    int32_t guide;           /* sfu_guide; default color, or value for disjoint */
    SFU_MORE_COMMON_PARAMS;
    int32_t method;   /* auto, or direct, which weighs each pixel of a wide window of sectors */
    int32_t reserved; /* 0 */
} sfu_kuwahara_params;

/* The window of the median and of morphology. Give a radius, a size, or a footprint's picture. */
#define SFU_FOOTPRINT_PARAMS                                                                       \
    sfu_number radius;    /* default 1: the window is 2 * radius + 1 across */                     \
    sfu_pair size;        /* 1 to twice the largest radius, plus 1 */                              \
    sfu_weights footprint /* "square" (default), "disc", or one channel: all that is not 0 */

/* The radius is 0..255, and the default border is reflect. */
typedef struct sfu_median_params {
    SFU_COMMON_PARAMS;
    SFU_FOOTPRINT_PARAMS;
    sfu_number percentile; /* 0..100, default 50 */
    SFU_MORE_COMMON_PARAMS;
} sfu_median_params;

/* For "erode", "dilate", "opening" and "closing". The radius is 0..2048, and the default border is
 * reflect. */
typedef struct sfu_morphology_params {
    SFU_COMMON_PARAMS;
    SFU_FOOTPRINT_PARAMS;
    SFU_MORE_COMMON_PARAMS;
} sfu_morphology_params;

/* The image minus its opening. The radius and the border are those of morphology. */
typedef struct sfu_tophat_params {
    SFU_COMMON_PARAMS;
    SFU_FOOTPRINT_PARAMS;
    int32_t dark;     /* the closing minus the image instead */
    int32_t reserved; /* 0 */
    SFU_MORE_COMMON_PARAMS;
} sfu_tophat_params;

/* Each pixel becomes the mean of its block, on a grid that starts at the image's corner. Blocks are
 * clipped to the image, so the border does not apply. */
typedef struct sfu_pixelate_params {
    SFU_COMMON_PARAMS;
    sfu_pair size; /* default: 1/8 of the longest side of any region, or else 1/64 of the image's */
    SFU_MORE_COMMON_PARAMS;
} sfu_pixelate_params;

/* Smooths by a local linear fit to a guide: the run's one other input, or else the image itself.
 * In this filter and the next, colours count on a scale of 0 to 1, and floats as they are. */
typedef struct sfu_guided_params {
    SFU_COMMON_PARAMS;
    sfu_number radius;  /* 0..2048, default 8: the window is 2 * radius + 1 across */
    sfu_number epsilon; /* default 0.01: detail with less variance than this is smoothed away */
    SFU_MORE_COMMON_PARAMS;
} sfu_guided_params;

/* The mean of a disc, weighted by Gaussians of the distance in pixels and in colour. */
typedef struct sfu_bilateral_params {
    SFU_COMMON_PARAMS;
    sfu_number sigma;       /* 0..2500, default 3, in pixels */
    sfu_number sigma_range; /* default 0.1, in colour */
    sfu_number radius;      /* 0..64; default 2 * sigma, rounded up, if that is less */
    SFU_MORE_COMMON_PARAMS;
} sfu_bilateral_params;

/* Holds the focus and the depth scale steady over the frames of a clip. Start it zeroed. The first
 * depth map that is not flat fills it in. Later ones follow it, whatever their own extremes and
 * subject are. The numbers are in the map's own units: negated if it is inverted, and reciprocal if
 * it holds distances. */
typedef struct sfu_focus_lock {
    double focus;     /* the depth that is sharp */
    double sharp;     /* depths this close to it stay so */
    double full_blur; /* and those this much further off get the whole radius */
    int64_t is_set;
} sfu_focus_lock;

/* Depth of field. The radius is 0..512; its default is 1% of the image's longer side. */
typedef struct sfu_defocus_params {
    SFU_COMMON_PARAMS;
    SFU_LENS_PARAMS;
    sfu_number focus;       /* 0 (far) to 1 (near); default: the subject's */
    sfu_pair focus_at;      /* or the depth under this pixel */
    sfu_number focus_range; /* 0..1: depths this close to the focus stay sharp; by default all of
                               the subject's, or 0 if `focus` is set */
    int32_t depth_kind;     /* sfu_depth_kind; default disparity */
    int32_t reserved;       /* 0 */
    SFU_MORE_COMMON_PARAMS;
    sfu_focus_lock *lock; /* optional; read and written when a depth map is prepared */
    void *reserved_pointer;
} sfu_defocus_params;

/* ---- Filters in one call ------------------------------------------------------------------- */

/* The destination has the source's channels and kind of alpha, and the source's type, f32 or
 * f64, which get the same values on the same scale, neither rounded nor clamped. The two may
 * differ in layout and may overlap. `params` may be NULL for the defaults. */

SFU_API sfu_status sfu_box(sfu_context *context, const sfu_box_params *params,
                           const sfu_image *source, const sfu_image *destination, sfu_error *error);
SFU_API sfu_status sfu_gaussian(sfu_context *context, const sfu_gaussian_params *params,
                                const sfu_image *source, const sfu_image *destination,
                                sfu_error *error);
SFU_API sfu_status sfu_sharpen(sfu_context *context, const sfu_sharpen_params *params,
                               const sfu_image *source, const sfu_image *destination,
                               sfu_error *error);
SFU_API sfu_status sfu_convolve(sfu_context *context, const sfu_convolve_params *params,
                                const sfu_image *source, const sfu_image *destination,
                                sfu_error *error);
SFU_API sfu_status sfu_correlate(sfu_context *context, const sfu_convolve_params *params,
                                 const sfu_image *source, const sfu_image *destination,
                                 sfu_error *error);
SFU_API sfu_status sfu_bokeh(sfu_context *context, const sfu_bokeh_params *params,
                             const sfu_image *source, const sfu_image *destination,
                             sfu_error *error);
SFU_API sfu_status sfu_kuwahara(sfu_context *context, const sfu_kuwahara_params *params,
                                const sfu_image *source, const sfu_image *destination,
                                sfu_error *error);
SFU_API sfu_status sfu_median(sfu_context *context, const sfu_median_params *params,
                              const sfu_image *source, const sfu_image *destination,
                              sfu_error *error);
SFU_API sfu_status sfu_erode(sfu_context *context, const sfu_morphology_params *params,
                             const sfu_image *source, const sfu_image *destination,
                             sfu_error *error);
SFU_API sfu_status sfu_dilate(sfu_context *context, const sfu_morphology_params *params,
                              const sfu_image *source, const sfu_image *destination,
                              sfu_error *error);
SFU_API sfu_status sfu_opening(sfu_context *context, const sfu_morphology_params *params,
                               const sfu_image *source, const sfu_image *destination,
                               sfu_error *error);
SFU_API sfu_status sfu_closing(sfu_context *context, const sfu_morphology_params *params,
                               const sfu_image *source, const sfu_image *destination,
                               sfu_error *error);
SFU_API sfu_status sfu_tophat(sfu_context *context, const sfu_tophat_params *params,
                              const sfu_image *source, const sfu_image *destination,
                              sfu_error *error);
SFU_API sfu_status sfu_pixelate(sfu_context *context, const sfu_pixelate_params *params,
                                const sfu_image *source, const sfu_image *destination,
                                sfu_error *error);
SFU_API sfu_status sfu_bilateral(sfu_context *context, const sfu_bilateral_params *params,
                                 const sfu_image *source, const sfu_image *destination,
                                 sfu_error *error);

/* `guide` may be NULL. It has the source's size, any type, and 1 or 3 colours or as many as the
 * source. Its alpha is ignored. */
SFU_API sfu_status sfu_guided(sfu_context *context, const sfu_guided_params *params,
                              const sfu_image *source, const sfu_image *guide,
                              const sfu_image *destination, sfu_error *error);

/* `depth` is the map as it was measured, of any size and type. */
SFU_API sfu_status sfu_defocus(sfu_context *context, const sfu_defocus_params *params,
                               const sfu_image *source, const sfu_image *depth,
                               const sfu_image *destination, sfu_error *error);

/* Copies pixels between layouts, channel orders, types, and host and device memory. Values keep
 * their scale: into an integer type they are rounded and clamped, and NaN becomes 0. */
SFU_API sfu_status sfu_convert(sfu_context *context, const sfu_image *source,
                               const sfu_image *destination, sfu_error *error);

/* ---- Plans and runs ------------------------------------------------------------------------ */

/* A filter prepared for one shape of image. It is immutable, so threads may run it at once. */
typedef struct sfu_plan sfu_plan;

/* `filter` is a name such as "box", and `params` that filter's struct, or NULL. Of `like`, only the
 * type, size, channels and alpha count: those of the whole image. `out_type` is 0 for the same. */
SFU_API sfu_status sfu_plan_create(sfu_context *context, const char *filter, const void *params,
                                   const sfu_image *like, int32_t out_type, sfu_plan **plan,
                                   sfu_error *error);

/* Does nothing with NULL. */
SFU_API void sfu_plan_destroy(sfu_plan *plan);

/* One line on the filter, the method and the device. It lasts as long as the plan. */
SFU_API const char *sfu_plan_describe(const sfu_plan *plan);

/* The size of the whole output: the image's, unless `valid` shrinks it. */
SFU_API sfu_size sfu_plan_output_size(const sfu_plan *plan);

/* Rectangles cut on this grid, counted from the output's corner, waste the least work. */
SFU_API sfu_size sfu_plan_grain(const sfu_plan *plan);

/* The part of the input that a rectangle of the output needs. It lies inside the image, except with
 * SFU_BORDER_WRAP, where it may reach past an edge: the caller then puts the pixels of the opposite
 * side there, or passes the whole of that axis. */
SFU_API sfu_rect sfu_plan_input_rect(const sfu_plan *plan, sfu_rect output);

/* Gets a fraction from 0 to 1, on the thread that called, and often. Return non-zero to cancel,
 * which leaves the destination partly written. */
typedef int (*sfu_progress)(void *user, double fraction);

/* One of a filter's other inputs (see sfu_input_at), and where its first pixel lies. */
typedef struct sfu_input {
    const sfu_image *image; /* NULL if it is left out */
    sfu_point origin;
} sfu_input;

/* A run fills the destination. Each origin says where that view's first pixel lies in the whole
 * image (for the destination, in the whole output), so all are zero when all views are whole. */
typedef struct sfu_run_params {
    uint32_t struct_size;
    int32_t reserved; /* 0 */
    sfu_point source_origin, destination_origin, mask_origin, depth_origin;
    const sfu_image *source; /* covers sfu_plan_input_rect of the destination */
    const sfu_image *destination;
    const sfu_image *mask;  /* optional; one channel: the share of the filtered picture, from 0 to
                               what is opaque in its type. It covers the destination's pixels. For
                               box, gaussian and bokeh it is also each pixel's weight, and so covers
                               what the source must */
    const sfu_image *depth; /* defocus: from sfu_depth_prepare, covering what the source must */
    void *stream;           /* a CUDA stream. If one is given and all images are in device memory,
                               the run is queued there and may return before it has finished */
    sfu_progress progress;
    void *user; /* passed to `progress` */
    void *reserved_pointer;
    const sfu_input *inputs; /* in the order of sfu_input_at; `depth` is short for the first */
    size_t input_count;      /* those that follow are left out */
} sfu_run_params;

SFU_API sfu_status sfu_plan_run(const sfu_plan *plan, const sfu_run_params *run, sfu_error *error);

/* Does `count` runs, such as the images of a batch. None may write what another reads or writes,
 * since on the CPU small images run side by side. `progress` may be NULL, and takes the place of
 * the runs' own. After a failure, any of the destinations may be partly written. */
SFU_API sfu_status sfu_plan_run_many(const sfu_plan *plan, const sfu_run_params *const *runs,
                                     size_t count, sfu_progress progress, void *user,
                                     sfu_error *error);

/* One of a filter's other inputs before it is prepared. The two results are each one f32 channel of
 * the picture's size. */
typedef struct sfu_raw_input {
    const sfu_image *image;    /* as it was measured, of any size and type; or NULL */
    const char *built_in;      /* or one of its `built_ins`; or NULL */
    const sfu_image *prepared; /* gets what a run takes. Optional unless a run requires that */
    const sfu_image *used;     /* optional, for a depth map: gets it resized and without holes,
                                  from 0 (far) to 1 (near) */
} sfu_raw_input;

/* What a preparation chose, in words: "focus 0.82, focus-range 0.11". */
typedef struct sfu_summary {
    char text[128];
} sfu_summary;

/* Prepares the inputs whose `is_prepared` is set, for `image`, the whole picture that will be
 * filtered. There are `count` of them, in the order of sfu_input_at. `summary` may be NULL.
 *
 * defocus needs a depth map, a built-in one or a matte. It fills both prepared images whichever it
 * gets: the second with the sharp subject's share of the pixels on its outline, and 0 elsewhere. */
SFU_API sfu_status sfu_inputs_prepare(sfu_context *context, const char *filter, const void *params,
                                      const sfu_image *image, const sfu_raw_input *inputs,
                                      size_t count, sfu_summary *summary, sfu_error *error);

/* Turns a depth map of any size into what a defocus run takes. `prepared` is one f32 channel of
 * the size of `image`, whose edges the map is made to follow. It gets each pixel's blur as a share
 * of the radius: -1 to 0 behind the focus, 0 to 1 in front. For soft outlines, use
 * sfu_inputs_prepare, which also makes the matte that a run needs for them. */
SFU_API sfu_status sfu_depth_prepare(sfu_context *context, const sfu_defocus_params *params,
                                     const sfu_image *image, const sfu_image *depth,
                                     const sfu_image *prepared, sfu_error *error);

/* Stretches a one-channel mask bilinearly over an image of `size`, and writes the part that starts
 * at `origin` to `resized`, one f32 channel. Both are in host memory. */
SFU_API sfu_status sfu_mask_resize(const sfu_image *mask, sfu_size size, sfu_point origin,
                                   const sfu_image *resized, sfu_error *error);

/* Refuses a mask or a map that is clearly not of a picture of `size`, such as a landscape one for a
 * portrait. Call it before stretching one that a user chose. `noun` names it in the message. */
SFU_API sfu_status sfu_aspect_check(const char *noun, sfu_size given, sfu_size size,
                                    sfu_error *error);

/* ---- Volumes ------------------------------------------------------------------------------- */

/* A borrowed stack of images. Slice z is `slice`, with `data` moved by z * slice_stride bytes. */
typedef struct sfu_volume {
    uint32_t struct_size;
    int32_t slices;
    int64_t slice_stride;
    sfu_image slice;
} sfu_volume;

/* A rectangle in each of `slices` slices, from number `z` on. */
typedef struct sfu_cuboid {
    sfu_rect rect;
    int32_t z, slices;
} sfu_cuboid;

/* A filter's window along z. Its sigma or size defaults to that of x and y, if those are equal. */
typedef struct sfu_z_params {
    uint32_t struct_size;
    int32_t reserved;         /* 0 */
    sfu_number sigma;         /* gaussian and sharpen */
    sfu_number size;          /* box, median and morphology */
    sfu_number anchor;        /* convolve and correlate; default slices / 2 */
    const sfu_volume *kernel; /* which they require, in place of their own; or a footprint */
    void *reserved_pointer;
    sfu_number order;      /* gaussian; defaults as sigma does */
    sfu_number truncate;   /* the same */
    int32_t border;        /* sfu_border; default that of x. A constant one has their value */
    int32_t more_reserved; /* 0 */
} sfu_z_params;

/* A filter prepared for one shape of volume. It is immutable, so threads may run it at once. */
typedef struct sfu_volume_plan sfu_volume_plan;

/* As sfu_plan_create, for "box", "gaussian", "sharpen", "convolve", "correlate", "median" and
 * morphology. `z` may be NULL. Regions, `passes` and `valid` are refused. */
SFU_API sfu_status sfu_volume_plan_create(sfu_context *context, const char *filter,
                                          const void *params, const sfu_z_params *z,
                                          const sfu_volume *like, int32_t out_type,
                                          sfu_volume_plan **plan, sfu_error *error);

/* Does nothing with NULL. */
SFU_API void sfu_volume_plan_destroy(sfu_volume_plan *plan);

/* One line on the filter, the methods and the device. It lasts as long as the plan. */
SFU_API const char *sfu_volume_plan_describe(const sfu_volume_plan *plan);

/* The part of the input that a part of the output needs, as sfu_plan_input_rect gives it. */
SFU_API sfu_cuboid sfu_volume_plan_input(const sfu_volume_plan *plan, sfu_cuboid output);

/* The origins and first slices say where the views lie in the whole volume. They may overlap. */
typedef struct sfu_volume_run_params {
    uint32_t struct_size;
    int32_t reserved; /* 0 */
    sfu_point source_origin, destination_origin;
    int32_t source_z, destination_z;
    const sfu_volume *source; /* covers sfu_volume_plan_input of the destination */
    const sfu_volume *destination;
    void *stream; /* a CUDA stream to queue the work on */
    sfu_progress progress;
    void *user; /* passed to `progress` */
    void *reserved_pointer;
} sfu_volume_run_params;

SFU_API sfu_status sfu_volume_plan_run(const sfu_volume_plan *plan,
                                       const sfu_volume_run_params *run, sfu_error *error);

/* ---- Parameter tables ---------------------------------------------------------------------- */

/* What lies at a parameter's offset. */
typedef enum sfu_param_kind {
    SFU_PARAM_NUMBER = 1,  /* sfu_number */
    SFU_PARAM_PAIR = 2,    /* sfu_pair */
    SFU_PARAM_CHOICE = 3,  /* int32_t: the value of one of the choices */
    SFU_PARAM_FLAG = 4,    /* int32_t: 0 or 1 */
    SFU_PARAM_WEIGHTS = 5, /* sfu_weights; the choices are the built-in names */
    SFU_PARAM_RECT = 6,    /* sfu_rect */
    SFU_PARAM_RECTS = 7    /* sfu_rects */
} sfu_param_kind;

typedef struct sfu_choice {
    const char *name;
    int32_t value;
} sfu_choice;

typedef struct sfu_param_info {
    const char *name;          /* as on the command line: "highlight-threshold" */
    const char *value_name;    /* for usage lines: "R", "WxH"; NULL for a flag or a choice */
    const char *help;          /* one line */
    const char *default_text;  /* "6", or in words where it depends; NULL where there is none */
    const sfu_choice *choices; /* ends with a NULL name; NULL where there are none */
    double default_value;      /* of a number, pair or choice; NaN where it depends or is none */
    double minimum, maximum;   /* of a number or a pair */
    int32_t kind;              /* sfu_param_kind */
    int32_t whole;             /* the number or pair takes no fractions */
    int32_t short_name;        /* a letter, or 0 */
    uint32_t offset;           /* in the filter's struct */
} sfu_param_info;

typedef struct sfu_filter_info {
    const char *name;
    const char *help;     /* one line */
    uint32_t params_size; /* of its struct, whose first field must be set to this */
    int32_t needs_depth;
} sfu_filter_info;

/* How an input is read from a picture. */
typedef enum sfu_input_kind {
    SFU_INPUT_COLOURS = 1, /* with its colours, and without alpha */
    SFU_INPUT_DEPTH = 2,   /* as grey, with NaN for what is missing */
    SFU_INPUT_MASK = 3     /* as a mask is */
} sfu_input_kind;

/* An image that a filter reads besides its source and a mask, such as a depth map. */
typedef struct sfu_input_info {
    const char *name;            /* as on the command line: "depth" */
    const char *noun;            /* for messages: "depth map" */
    const char *help;            /* one line */
    const sfu_choice *built_ins; /* names that stand for an image; NULL where there are none */
    const char *default_text;    /* what happens if it is left out, in words; or NULL */
    int32_t kind;                /* sfu_input_kind */
    int32_t channels;            /* that a run takes; 0 for any number */
    int32_t is_required;         /* by a run */
    int32_t needs_halo;          /* it must cover what the source must, not just the destination */
    int32_t is_prepared; /* a run takes the result of sfu_inputs_prepare, made from whole images */
} sfu_input_info;

/* The filters, their parameters and their other inputs, by index from 0. They give NULL past the
 * last. */
SFU_API const sfu_filter_info *sfu_filter_at(size_t index);
SFU_API const sfu_param_info *sfu_param_at(const char *filter, size_t index);
SFU_API const sfu_input_info *sfu_input_at(const char *filter, size_t index);

/* NULL if there is no such filter. */
SFU_API const sfu_filter_info *sfu_filter_find(const char *name);

/* Checks whatever can be checked without an image. Making a plan does this too. */
SFU_API sfu_status sfu_params_check(const char *filter, const void *params, sfu_error *error);

#ifdef __cplusplus
}
#endif

#endif
