// For libFuzzer: any bytes as a model. Whatever is accepted must also give finite templates.
#include <cmath>
#include <cstdlib>
#include <vector>

#include "sottovoce/denoise/model_reader.hpp"

namespace {

using namespace sottovoce;

void try_model(const std::vector<std::byte>& file) {
  SpeechModel model;
  if (read_model(file.data(), file.size(), model) != SOTTOVOCE_OK) return;
  for (const SpeechTemplates& templates : {model.templates, model.compact}) {
    for (Index k = 0; k < templates.rank; ++k) {
      for (const float hz : {0.0F, 440.0F, 8000.0F, 192000.0F}) {
        if (!std::isfinite(templates.resampled(k, hz, 31.25F))) std::abort();
      }
    }
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  std::vector<std::byte> model(data, data + size);
  try_model(model);
  if (size < 4) return 0;
  // Hardly any mutation would get past the checksum by itself.
  write_word(&model[size - 4], checksum(model.data(), size - 4));
  try_model(model);
  return 0;
}
