/* The streams as LADSPA plug-ins: body and air in, speech out. */
#include <ladspa.h>
#include <math.h>
#include <sottovoce.h>
#include <stdlib.h>

enum { BODY, AIR, SPEECH, MAX_ATTENUATION, VOICE, LATENCY, PORTS };
enum { NO_LIMIT = 100 /* dB, at the top of the control's range */ };

typedef struct {
  sottovoce_status (*size)(const sottovoce_config*, const sottovoce_sensors*, size_t*);
  sottovoce_status (*init)(const sottovoce_config*, const sottovoce_sensors*, void*, size_t,
                           sottovoce_denoiser**);
} Kind;

typedef struct {
  LADSPA_Data* ports[PORTS];
  sottovoce_denoiser* stream;
  unsigned char memory[];
} Instance;

static LADSPA_Handle instantiate(const LADSPA_Descriptor* descriptor, unsigned long rate) {
  const Kind* kind = descriptor->ImplementationData;
  const sottovoce_config config = {.rate = rate > INT32_MAX ? 0 : (int32_t)rate};
  size_t size;
  if (kind->size(&config, NULL, &size) != SOTTOVOCE_OK) return NULL;
  Instance* instance = calloc(1, sizeof *instance + size);
  if (instance != NULL) kind->init(&config, NULL, instance->memory, size, &instance->stream);
  return instance;
}

static void connect_port(LADSPA_Handle handle, unsigned long port, LADSPA_Data* data) {
  if (port < PORTS) ((Instance*)handle)->ports[port] = data;
}

static void activate(LADSPA_Handle handle) { sottovoce_reset(((Instance*)handle)->stream); }

static void run(LADSPA_Handle handle, unsigned long count) {
  sottovoce_denoiser* stream = ((Instance*)handle)->stream;
  LADSPA_Data** ports = ((Instance*)handle)->ports;
  const float limit = *ports[MAX_ATTENUATION];
  sottovoce_set_max_attenuation(stream, limit < NO_LIMIT ? fmaxf(limit, 0) : INFINITY);
  sottovoce_process(stream, ports[BODY], ports[AIR], ports[SPEECH], count);
  if (ports[VOICE] != NULL) *ports[VOICE] = sottovoce_voice(stream);
  if (ports[LATENCY] != NULL) *ports[LATENCY] = (float)sottovoce_latency(stream);
}

static const LADSPA_PortDescriptor kinds_of_port[PORTS] = {
    [BODY] = LADSPA_PORT_INPUT | LADSPA_PORT_AUDIO,
    [AIR] = LADSPA_PORT_INPUT | LADSPA_PORT_AUDIO,
    [SPEECH] = LADSPA_PORT_OUTPUT | LADSPA_PORT_AUDIO,
    [MAX_ATTENUATION] = LADSPA_PORT_INPUT | LADSPA_PORT_CONTROL,
    [VOICE] = LADSPA_PORT_OUTPUT | LADSPA_PORT_CONTROL,
    [LATENCY] = LADSPA_PORT_OUTPUT | LADSPA_PORT_CONTROL,
};

/* Hosts compensate for the delay of a plug-in that has a port named "latency". */
static const char* const names[PORTS] = {"Body",  "Air",    "Speech", "Max attenuation (dB)",
                                         "Voice", "latency"};

#define BOUNDED (LADSPA_HINT_BOUNDED_BELOW | LADSPA_HINT_BOUNDED_ABOVE)
static const LADSPA_PortRangeHint hints[PORTS] = {
    [MAX_ATTENUATION] = {BOUNDED | LADSPA_HINT_DEFAULT_MAXIMUM, 0, NO_LIMIT},
    /* SoX wants a default even for an output. */
    [VOICE] = {BOUNDED | LADSPA_HINT_DEFAULT_0, 0, 1},
    [LATENCY] = {LADSPA_HINT_DEFAULT_0, 0, 0},
};

#define PLUGIN(id, label, name, size, init)       \
  {.UniqueID = id,                                \
   .Label = label,                                \
   .Properties = LADSPA_PROPERTY_HARD_RT_CAPABLE, \
   .Name = name,                                  \
   .Maker = "sottovoce",                          \
   .Copyright = "MIT",                            \
   .PortCount = PORTS,                            \
   .PortDescriptors = kinds_of_port,              \
   .PortNames = names,                            \
   .PortRangeHints = hints,                       \
   .ImplementationData = &(Kind){size, init},     \
   .instantiate = instantiate,                    \
   .connect_port = connect_port,                  \
   .activate = activate,                          \
   .run = run,                                    \
   .cleanup = free}

/* The numbers are not registered: they are from the range that LADSPA leaves free. */
static const LADSPA_Descriptor plugins[] = {
    PLUGIN(861, "denoise", "Body microphone denoiser", sottovoce_size_for, sottovoce_init_for),
    PLUGIN(862, "enhance", "Natural voice from body and air microphones", sottovoce_enhancer_size,
           sottovoce_enhancer_init),
};

const LADSPA_Descriptor* ladspa_descriptor(unsigned long index) {
  return index < sizeof plugins / sizeof *plugins ? &plugins[index] : NULL;
}
