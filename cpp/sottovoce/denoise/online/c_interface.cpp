// The stream's functions in sottovoce.h: they check arguments and leave the rest to the classes.
#include "sottovoce.h"
#include "sottovoce/denoise/online/denoiser.hpp"
#include "sottovoce/denoise/online/handles.hpp"
#include "sottovoce/denoise/online/saved_state.hpp"
#include "sottovoce/denoise/status.hpp"

using namespace sottovoce::stream;
using sottovoce::Index;
using sottovoce::wearer::online_weights;

namespace {

Stream& unwrap(sottovoce_denoiser* handle) { return *reinterpret_cast<Stream*>(handle); }
const Stream& unwrap(const sottovoce_denoiser* handle) {
  return *reinterpret_cast<const Stream*>(handle);
}

template <class Action>
sottovoce_status act(sottovoce_denoiser* handle, bool valid, const Action& action) {
  if (handle == nullptr || !valid) return SOTTOVOCE_BAD_ARGUMENT;
  action(unwrap(handle));
  return SOTTOVOCE_OK;
}

template <class Frames>
bool holds(const Frames& frames, size_t count) {
  return count == 0 || (frames.samples != nullptr && frames.stride > 0 &&
                        frames.format >= SOTTOVOCE_FLOAT && frames.format <= SOTTOVOCE_INT32);
}

sottovoce_status process_packed(sottovoce_denoiser* handle, sottovoce_format format,
                                const void* body, const void* air, void* out, size_t count) {
  if (handle == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  const auto axes = static_cast<int32_t>(unwrap(handle).inputs().axes());
  const auto references = static_cast<int32_t>(unwrap(handle).layout().references);
  return sottovoce_process_frames(handle, {body, format, axes}, {air, format, references},
                                  {out, format, 1}, count);
}

}  // namespace

const char* sottovoce_describe(sottovoce_status status) { return sottovoce::describe(status); }

sottovoce_status sottovoce_size(const sottovoce_config* config, size_t* size) {
  return sottovoce_size_for(config, nullptr, size);
}

sottovoce_status sottovoce_size_for(const sottovoce_config* config,
                                    const sottovoce_sensors* sensors, size_t* size) {
  return size_handle<Denoiser>(online_weights(), config, sensors, size);
}

sottovoce_status sottovoce_init(const sottovoce_config* config, void* memory, size_t size,
                                sottovoce_denoiser** denoiser) {
  return sottovoce_init_for(config, nullptr, memory, size, denoiser);
}

sottovoce_status sottovoce_init_for(const sottovoce_config* config,
                                    const sottovoce_sensors* sensors, void* memory, size_t size,
                                    sottovoce_denoiser** denoiser) {
  return init_handle<Denoiser>(online_weights(), config, sensors, memory, size, denoiser);
}

size_t sottovoce_latency(const sottovoce_denoiser* denoiser) {
  return denoiser == nullptr ? 0 : static_cast<size_t>(unwrap(denoiser).latency());
}

size_t sottovoce_body_frames(const sottovoce_denoiser* denoiser, size_t count) {
  return denoiser == nullptr ? 0 : unwrap(denoiser).inputs().body_frames(count);
}

sottovoce_status sottovoce_process(sottovoce_denoiser* denoiser, const float* body,
                                   const float* air, float* out, size_t count) {
  return process_packed(denoiser, SOTTOVOCE_FLOAT, body, air, out, count);
}

sottovoce_status sottovoce_process_int16(sottovoce_denoiser* denoiser, const int16_t* body,
                                         const int16_t* air, int16_t* out, size_t count) {
  return process_packed(denoiser, SOTTOVOCE_INT16, body, air, out, count);
}

sottovoce_status sottovoce_process_frames(sottovoce_denoiser* denoiser, sottovoce_input body,
                                          sottovoce_input air, sottovoce_output out, size_t count) {
  if (denoiser == nullptr || !holds(body, sottovoce_body_frames(denoiser, count)) ||
      !holds(air, count) || !holds(out, count)) {
    return SOTTOVOCE_BAD_ARGUMENT;
  }
  Stream& stream = unwrap(denoiser);
  if (body.stride < stream.inputs().axes() || air.stride < stream.layout().references) {
    return SOTTOVOCE_BAD_SENSORS;
  }
  stream.process(body, air, out, static_cast<Index>(count));
  return stream.status();
}

sottovoce_status sottovoce_flush(sottovoce_denoiser* denoiser, float* out) {
  return sottovoce_flush_frames(denoiser, {out, SOTTOVOCE_FLOAT, 1});
}

sottovoce_status sottovoce_flush_int16(sottovoce_denoiser* denoiser, int16_t* out) {
  return sottovoce_flush_frames(denoiser, {out, SOTTOVOCE_INT16, 1});
}

sottovoce_status sottovoce_flush_frames(sottovoce_denoiser* denoiser, sottovoce_output out) {
  return act(denoiser, holds(out, 1), [=](Stream& self) { self.flush(out); });
}

sottovoce_status sottovoce_reset(sottovoce_denoiser* denoiser) {
  return act(denoiser, true, [](Stream& self) { self.reset(); });
}

sottovoce_status sottovoce_set_frozen(sottovoce_denoiser* denoiser, int frozen) {
  return act(denoiser, true, [=](Stream& self) { self.set_frozen(frozen != 0); });
}

sottovoce_status sottovoce_set_max_attenuation(sottovoce_denoiser* denoiser, float decibels) {
  return act(denoiser, decibels >= 0, [=](Stream& self) { self.set_max_attenuation(decibels); });
}

sottovoce_status sottovoce_set_bypass(sottovoce_denoiser* denoiser, int bypass) {
  return act(denoiser, true, [=](Stream& self) { self.set_bypass(bypass != 0); });
}

float sottovoce_voice(const sottovoce_denoiser* denoiser) {
  return denoiser == nullptr ? 0 : unwrap(denoiser).voice();
}

float sottovoce_attenuation(const sottovoce_denoiser* denoiser) {
  return denoiser == nullptr ? 0 : unwrap(denoiser).attenuation();
}

size_t sottovoce_saved_size(const sottovoce_denoiser* denoiser) {
  return denoiser == nullptr ? 0 : SavedState::size(unwrap(denoiser), SavedState::kLearned);
}

sottovoce_status sottovoce_save(const sottovoce_denoiser* denoiser, void* saved, size_t size) {
  if (denoiser == nullptr || saved == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  if (size < sottovoce_saved_size(denoiser)) return SOTTOVOCE_TOO_SMALL;
  SavedState::save(unwrap(denoiser), SavedState::kLearned, static_cast<std::byte*>(saved));
  return SOTTOVOCE_OK;
}

sottovoce_status sottovoce_restore(sottovoce_denoiser* denoiser, const void* saved, size_t size) {
  if (denoiser == nullptr || saved == nullptr) return SOTTOVOCE_BAD_ARGUMENT;
  return SavedState::restore(unwrap(denoiser), SavedState::kLearned,
                             static_cast<const std::byte*>(saved), size);
}
