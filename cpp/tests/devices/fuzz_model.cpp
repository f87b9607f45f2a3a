// For libFuzzer: any bytes as a model. Whatever is accepted must also denoise to finite samples.
#include <sottovoce.h>

#include <cmath>
#include <cstdlib>
#include <vector>

#include "sottovoce/core/bytes.hpp"

namespace {

void try_model(const std::vector<std::byte>& model) {
  const sottovoce_config config{4000, SOTTOVOCE_DEFAULT, model.data(), model.size()};
  std::size_t size = 0;
  if (sottovoce_size(&config, &size) != SOTTOVOCE_OK) return;
  std::vector<std::byte> memory(size);
  sottovoce_denoiser* denoiser = nullptr;
  if (sottovoce_init(&config, memory.data(), size, &denoiser) != SOTTOVOCE_OK) std::abort();

  std::vector<float> noise(400), out(noise.size() - 1);
  std::uint32_t random = 1;
  for (float& sample : noise) sample = static_cast<float>((random *= 747796405) >> 16);
  sottovoce_process(denoiser, noise.data(), noise.data() + 1, out.data(), out.size());
  for (const float sample : out) {
    if (!std::isfinite(sample)) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::byte* data, std::size_t size) {
  using namespace sottovoce::stream;
  std::vector<std::byte> model(data, data + size);
  try_model(model);
  if (size < 4) return 0;
  // Hardly any mutation would get past the checksum by itself.
  write_word(&model[size - 4], checksum(model.data(), size - 4));
  try_model(model);
  return 0;
}
