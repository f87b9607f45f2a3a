// The functions of sottovoce.h: they check pointers and leave the rest to the C++ classes.
#include "sottovoce.h"
#include "sottovoce/denoise/online/handles.hpp"
#include "sottovoce/denoise/online/noise_estimator.hpp"
#include "sottovoce/denoise/online/saved_state.hpp"
#include "sottovoce/denoise/status.hpp"

using namespace sottovoce::stream;

namespace {

template <class Action>
sottovoce_status act(sottovoce_denoiser* handle, bool valid, const Action& action) {
  if (handle == nullptr || !valid) return SOTTOVOCE_BAD_ARGUMENT;
  action(unwrap(handle));
  return SOTTOVOCE_OK;
}

template <class Sample>
sottovoce_status process(sottovoce_denoiser* handle, const Sample* body, const Sample* air,
                         Sample* out, size_t count) {
  const bool valid = count == 0 || (body != nullptr && air != nullptr && out != nullptr);
  if (handle == nullptr || !valid) return SOTTOVOCE_BAD_ARGUMENT;
  unwrap(handle).process(body, air, out, count);
  return unwrap(handle).status();
}

}  // namespace

const char* sottovoce_describe(sottovoce_status status) { return sottovoce::describe(status); }

sottovoce_status sottovoce_size(const sottovoce_config* config, size_t* size) {
  return size_handle<NoiseEstimator>(config, size);
}

sottovoce_status sottovoce_init(const sottovoce_config* config, void* memory, size_t size,
                                sottovoce_denoiser** denoiser) {
  return init_handle<NoiseEstimator>(config, memory, size, denoiser);
}

size_t sottovoce_latency(const sottovoce_denoiser* denoiser) {
  return denoiser == nullptr ? 0 : static_cast<size_t>(unwrap(denoiser).latency());
}

sottovoce_status sottovoce_process(sottovoce_denoiser* denoiser, const float* body,
                                   const float* air, float* out, size_t count) {
  return process(denoiser, body, air, out, count);
}

sottovoce_status sottovoce_process_int16(sottovoce_denoiser* denoiser, const int16_t* body,
                                         const int16_t* air, int16_t* out, size_t count) {
  return process(denoiser, body, air, out, count);
}

sottovoce_status sottovoce_flush(sottovoce_denoiser* denoiser, float* out) {
  return act(denoiser, out != nullptr, [=](Stream& self) { self.flush(out); });
}

sottovoce_status sottovoce_flush_int16(sottovoce_denoiser* denoiser, int16_t* out) {
  return act(denoiser, out != nullptr, [=](Stream& self) { self.flush(out); });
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
