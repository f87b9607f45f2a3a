#include <doctest/doctest.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <random>
#include <vector>

#include "sottovoce.h"

namespace {

/// Breath in syllables, and a steady noise that reaches the body by two taps.
struct Scene {
  Scene(int sample_rate, double seconds) : rate(sample_rate) {
    std::mt19937 generator;
    std::normal_distribution<float> normal;
    float breath = 0;
    for (int n = 0; n < seconds * rate; ++n) {
      breath += 3000.0F / static_cast<float>(rate) * (normal(generator) - breath);
      speech.push_back(4 * breath * std::max(std::sin(15.0F * n / rate), 0.0F));
      air.push_back(normal(generator));
      body.push_back(speech[n] + 0.6F * air[n] + (n < 3 ? 0 : 0.3F * air[n - 3]));
    }
  }

  sottovoce_recording recording() const {
    return {rate, body.size(), body.data(), {air.data()}, 0, nullptr, 0};
  }

  double error(const std::vector<float>& estimate) const {
    double sum = 0;
    for (size_t n = 0; n < speech.size(); ++n) sum += std::pow(estimate[n] - speech[n], 2);
    return sum;
  }

  int rate;
  std::vector<float> speech, body, air;
};

sottovoce_status denoise(const sottovoce_recording& recording, float* out, float* voice = nullptr) {
  size_t size = 0;
  if (const auto status = sottovoce_denoise_size(&recording, &size); status < 0) return status;
  std::vector<unsigned char> memory(size + 1, 0xFF);  // Neither aligned nor zeroed.
  return sottovoce_denoise(&recording, &memory[1], size, out, voice);
}

TEST_CASE("a whole recording is denoised in place, within the memory that was asked for") {
  for (const int rate : {4000, 11025, 16000, 48000}) {
    Scene scene(rate, 2);
    const double before = scene.error(scene.body);
    std::vector<float> voice(scene.body.size(), -1);
    CHECK(denoise(scene.recording(), scene.body.data(), voice.data()) == SOTTOVOCE_OK);
    CHECK(scene.error(scene.body) < before / 10);
    CHECK(*std::min_element(voice.begin(), voice.end()) >= 0);
    CHECK(*std::max_element(voice.begin(), voice.end()) > 0.5);
  }
}

TEST_CASE("a whole recording that cannot be denoised passes through, and the status says why") {
  Scene scene(16000, 1);
  std::vector<float> out(scene.body.size()), silence(scene.body.size());
  sottovoce_recording recording = scene.recording();
  const auto passes = [&](sottovoce_status cause) {
    return denoise(recording, out.data()) == cause &&
           std::equal(out.begin(), out.begin() + recording.count, scene.body.begin());
  };
  recording.air[0] = silence.data();
  CHECK(passes(SOTTOVOCE_DEAD_AIR));
  recording.air[0] = scene.body.data();
  CHECK(passes(SOTTOVOCE_IDENTICAL_CHANNELS));
  recording.air[0] = scene.air.data() + 5000, recording.count = 11000;
  CHECK(passes(SOTTOVOCE_UNRELATED_CHANNELS));
  recording.count = 700;
  CHECK(passes(SOTTOVOCE_TOO_SHORT));
  recording.count = 0;
  CHECK(denoise(recording, out.data()) >= SOTTOVOCE_OK);
}

TEST_CASE("with no voice in the air, both enhancers give the body channel's") {
  Scene scene(16000, 3);
  std::fill(scene.air.begin(), scene.air.end(), 0.0F);
  scene.body = scene.speech;
  const auto power = [](const std::vector<float>& signal) {
    return std::inner_product(signal.begin(), signal.end(), signal.begin(), 0.0);
  };
  std::vector<float> out(scene.body.size());
  const sottovoce_recording recording = scene.recording();
  size_t size = 0;
  REQUIRE(sottovoce_enhance_size(&recording, &size) == SOTTOVOCE_OK);
  std::vector<unsigned char> memory(size, 0xFF);
  CHECK(sottovoce_enhance(&recording, memory.data(), size, out.data(), nullptr) == SOTTOVOCE_OK);
  CHECK(power(out) > power(scene.speech) / 4);

  const sottovoce_config config{16000, SOTTOVOCE_DEFAULT, nullptr, 0};
  sottovoce_enhancer* enhancer = nullptr;
  REQUIRE(sottovoce_enhancer_size(&config, nullptr, &size) == SOTTOVOCE_OK);
  std::vector<unsigned char> state(size, 0xFF);
  REQUIRE(sottovoce_enhancer_init(&config, nullptr, state.data(), size, &enhancer) == SOTTOVOCE_OK);
  sottovoce_process(enhancer, scene.body.data(), scene.air.data(), out.data(), out.size());
  CHECK(power(out) > power(scene.speech) / 10);
  CHECK(sottovoce_voice(enhancer) > 0);
}

TEST_CASE("a bad whole recording is refused, and nothing is written") {
  Scene scene(16000, 0.5);
  std::vector<float> out(scene.body.size(), 7);
  sottovoce_recording recording = scene.recording();
  char little[64];
  CHECK(sottovoce_denoise(&recording, little, sizeof little, out.data(), nullptr) ==
        SOTTOVOCE_TOO_SMALL);
  scene.air[99] = NAN;
  CHECK(denoise(recording, out.data()) == SOTTOVOCE_BAD_SAMPLE);
  recording.count = 61 * 16000;
  CHECK(denoise(recording, out.data()) == SOTTOVOCE_TOO_LONG);
  recording.rate = 100;
  CHECK(denoise(recording, out.data()) == SOTTOVOCE_BAD_RATE);
  recording.air[0] = nullptr;
  CHECK(denoise(recording, out.data()) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(out == std::vector<float>(out.size(), 7));
}

}  // namespace
