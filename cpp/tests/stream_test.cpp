#include <doctest/doctest.h>
#include <sottovoce.h>

#include <algorithm>
#include <complex>
#include <limits>
#include <random>
#include <thread>
#include <vector>

#include "sottovoce/core/bytes.hpp"
#include "sottovoce/core/fft.hpp"

namespace sottovoce::stream {
namespace {

using Floats = std::vector<float>;

Floats noise(std::size_t count, unsigned seed) {
  std::mt19937 random(seed);
  std::normal_distribution<float> normal(0, 0.1F);
  Floats samples(count);
  for (float& sample : samples) sample = normal(random);
  return samples;
}

/// Noise that reaches the body channel three samples late, and a little of the channel's own.
struct Scene {
  explicit Scene(std::size_t count) : body(noise(count, 1)), air(noise(count, 2)) {
    for (std::size_t i = 3; i < count; ++i) body[i] = 0.01F * body[i] + 0.5F * air[i - 3];
  }
  Floats body, air;
};

/// A denoiser in exactly the memory that it asked for, so that the sanitizer sees any overrun.
struct Instance {
  explicit Instance(sottovoce_config config = {16000, 0, nullptr, 0}, std::size_t offset = 0,
                    const sottovoce_sensors* sensors = nullptr) {
    std::size_t size = 0;
    REQUIRE(sottovoce_size_for(&config, sensors, &size) == SOTTOVOCE_OK);
    memory.assign(offset + size, 0xFF);  // As floats, NaN.
    REQUIRE(sottovoce_init_for(&config, sensors, &memory[offset], size, &denoiser) == SOTTOVOCE_OK);
  }

  Floats run(const Scene& scene, std::size_t block = 1 << 20) const {
    Floats out(scene.body.size());
    for (std::size_t i = 0; i < out.size(); i += block) {
      sottovoce_process(denoiser, &scene.body[i], &scene.air[i], &out[i],
                        std::min(block, out.size() - i));
    }
    return out;
  }

  std::vector<std::byte> save() const {
    std::vector<std::byte> saved(sottovoce_saved_size(denoiser));
    REQUIRE(sottovoce_save(denoiser, saved.data(), saved.size()) == SOTTOVOCE_OK);
    return saved;
  }

  std::vector<unsigned char> memory;
  sottovoce_denoiser* denoiser = nullptr;
};

float last_quarter_power(const Floats& samples) {
  const auto count = static_cast<Index>(samples.size() / 4);
  return Eigen::Map<const Eigen::ArrayXf>(&*(samples.end() - count), count).square().mean();
}

TEST_CASE("the FFT agrees with the definition and inverts") {
  for (const Index size : {32, 64, 128, 256, 512, 2048}) {
    alignas(kAlignment) static std::byte block[1 << 16];
    Arena arena(block);
    Fft fft(size, arena.take<float>(Fft::work_size(size)), arena);
    fft.prepare();
    const Floats samples = noise(size, 3);
    Eigen::ArrayXf signal = Eigen::Map<const Eigen::ArrayXf>(samples.data(), size);
    const Eigen::ArrayXf highest = Eigen::Array2f(1, -1).replicate(size / 2, 1);
    signal -= (signal * highest).mean() * highest;

    const Spectrum spectrum = arena.spectrum(size / 2);
    fft.signal() = signal;
    fft.forward(spectrum);
    for (Index k = 0; k < size / 2; k += 1 + size / 100) {
      std::complex<double> sum;
      for (Index i = 0; i < size; ++i) {
        sum += double{signal[i]} *
               std::polar(1.0, -2 * double{EIGEN_PI} * double(i * k) / double(size));
      }
      CHECK(std::abs(sum - std::complex<double>(spectrum.re[k], spectrum.im[k])) < 1e-5);
    }
    fft.inverse(spectrum);
    CHECK((fft.signal() - signal).abs().maxCoeff() < 1e-6);
  }
}

TEST_CASE("every preset removes noise at any rate") {
  for (const int rate : {4000, 8000, 16000, 44100, 48000}) {
    const Scene scene(rate);
    for (const int preset : {SOTTOVOCE_DEFAULT, SOTTOVOCE_LOW_LATENCY, SOTTOVOCE_SMALL}) {
      CAPTURE(rate);
      CAPTURE(preset);
      const Floats out = Instance({rate, preset, nullptr, 0}).run(scene);
      CHECK(last_quarter_power(out) < 0.1 * last_quarter_power(scene.body));
    }
  }
}

TEST_CASE("blocks, alignment, other threads and a reset do not change the samples") {
  const Scene scene(6000);
  const Instance first;
  const Floats expected = first.run(scene);
  for (const std::size_t odd : {1, 7, 129}) {
    CHECK(Instance({16000, 0, nullptr, 0}, odd).run(scene, odd) == expected);
  }
  const Instance second;
  Floats concurrent;
  std::thread other([&] { concurrent = second.run(scene); });
  sottovoce_reset(first.denoiser);
  CHECK(first.run(scene) == expected);
  other.join();
  CHECK(concurrent == expected);

  Floats in_place = scene.body;
  sottovoce_process(Instance().denoiser, in_place.data(), scene.air.data(), in_place.data(),
                    in_place.size());
  CHECK(in_place == expected);
}

TEST_CASE("16-bit output is the float output, rounded and saturated") {
  Scene scene(16000);
  std::vector<std::int16_t> body(scene.body.size()), air(body.size()), out(body.size() + 256);
  for (std::size_t i = 0; i < body.size(); ++i) {
    // Loud speech clips the body channel, and subtracting the noise then passes full scale.
    const float speech = i > 12000 ? 2 * std::sin(static_cast<float>(i) / 7) : 0;
    body[i] = static_cast<std::int16_t>(std::clamp(scene.body[i] + speech, -1.0F, 1.0F) * 32767);
    air[i] = static_cast<std::int16_t>(scene.air[i] * 32767);
    scene.body[i] = static_cast<float>(body[i]) / 32768;
    scene.air[i] = static_cast<float>(air[i]) / 32768;
  }
  const Instance floats, integers;
  Floats expected = floats.run(scene);
  expected.resize(out.size());
  sottovoce_flush(floats.denoiser, &expected[body.size()]);
  sottovoce_process_int16(integers.denoiser, body.data(), air.data(), out.data(), body.size());
  sottovoce_flush_int16(integers.denoiser, &out[body.size()]);

  REQUIRE(*std::max_element(expected.begin(), expected.end()) > 1);
  float worst = 0;
  for (std::size_t i = 0; i < out.size(); ++i) {
    const float wanted = std::clamp(expected[i] * 32768, -32768.0F, 32767.0F);
    worst = std::max(worst, std::abs(wanted - static_cast<float>(out[i])));
  }
  CHECK(worst <= 0.501F);
}

TEST_CASE("interleaved frames of any format, in place, give the samples of separate floats") {
  Scene scene(4000);
  // As I2S delivers them: a spare slot, the air microphone, and the body microphone.
  std::vector<std::int32_t> frames(3 * scene.body.size(), 7);
  std::vector<std::int16_t> air(scene.air.size());
  for (std::size_t i = 0; i < air.size(); ++i) {
    air[i] = static_cast<std::int16_t>(scene.air[i] * 32767);
    frames[3 * i + 1] = air[i] * 65536;
    frames[3 * i + 2] = static_cast<std::int32_t>(scene.body[i] * 8388607) * 256;
    scene.air[i] = static_cast<float>(air[i]) / 32768;
    scene.body[i] = static_cast<float>(frames[3 * i + 2]) / 0x1p31F;
  }
  const Floats expected = Instance().run(scene);
  const sottovoce_input body{&frames[2], SOTTOVOCE_INT32, 3};
  Floats mixed(air.size());
  CHECK(sottovoce_process_frames(Instance().denoiser, body, {air.data(), SOTTOVOCE_INT16, 1},
                                 {mixed.data(), SOTTOVOCE_FLOAT, 1}, air.size()) == SOTTOVOCE_OK);
  CHECK(mixed == expected);

  sottovoce_process_frames(Instance().denoiser, body, {&frames[1], SOTTOVOCE_INT32, 3},
                           {&frames[1], SOTTOVOCE_INT32, 3}, air.size());
  bool same = true;
  for (std::size_t i = 0; i < air.size(); ++i) {
    same &= frames[3 * i] == 7 && std::abs(expected[i] * 0x1p31 - frames[3 * i + 1]) <= 1.5;
  }
  CHECK(same);
}

TEST_CASE("every sensor at once stays within its memory, and the meters read") {
  const sottovoce_sensors sensors{4, 0b0110, 3, 1600, -100};
  const Floats axes = noise(3 * 1600, 6), references = noise(4 * 16000, 7);
  for (const int preset : {SOTTOVOCE_DEFAULT, SOTTOVOCE_LOW_LATENCY, SOTTOVOCE_SMALL}) {
    const Instance instance({16000, preset, nullptr, 0}, 0, &sensors);
    Floats out(16000);
    REQUIRE(sottovoce_body_frames(instance.denoiser, out.size()) == 1600);
    CHECK(sottovoce_process(instance.denoiser, axes.data(), references.data(), out.data(),
                            out.size()) == SOTTOVOCE_OK);
    CHECK(last_quarter_power(out) < 0.02F);
    CHECK(sottovoce_process_frames(instance.denoiser, {axes.data(), 0, 2},
                                   {references.data(), 0, 4}, {out.data(), 0, 1},
                                   10) == SOTTOVOCE_BAD_SENSORS);
  }
  const Instance instance;
  instance.run(Scene(32000));
  CHECK(sottovoce_voice(instance.denoiser) < 0.5F);
  CHECK(sottovoce_attenuation(instance.denoiser) > 10);
}

TEST_CASE("the small preset fits the memory that firmware was told to reserve") {
  CHECK(Instance({16000, SOTTOVOCE_SMALL, nullptr, 0}).memory.size() <= 58500);
}

TEST_CASE("bad calls get a status") {
  std::size_t size = 0;
  const auto status_of = [&](sottovoce_config config) { return sottovoce_size(&config, &size); };
  CHECK(status_of({0, 0, nullptr, 0}) == SOTTOVOCE_BAD_RATE);
  CHECK(status_of({1000000, 0, nullptr, 0}) == SOTTOVOCE_BAD_RATE);
  CHECK(status_of({16000, 3, nullptr, 0}) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(status_of({16000, 0, nullptr, 9}) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(status_of({16000, 0, "RIFF", 4}) == SOTTOVOCE_BAD_MODEL);
  CHECK(status_of({16000, 0, "SOTTOVOC2 and so on, for forty bytes ...", 40}) ==
        SOTTOVOCE_NEWER_MODEL);
  CHECK(sottovoce_size(nullptr, &size) == SOTTOVOCE_BAD_ARGUMENT);

  Instance instance;
  const sottovoce_config config{16000, 0, nullptr, 0};
  for (const sottovoce_sensors sensors : {sottovoce_sensors{5, 0, 0, 0, 0},
                                          {2, 4, 0, 0, 0},
                                          {0, 0, 4, 0, 0},
                                          {0, 0, 0, 999, 0},
                                          {0, 0, 0, 16001, 0},
                                          {0, 0, 0, 0, 16001}}) {
    CHECK(sottovoce_size_for(&config, &sensors, &size) == SOTTOVOCE_BAD_SENSORS);
  }
  sottovoce_denoiser* const denoiser = instance.denoiser;
  float sample = 0;
  CHECK(sottovoce_init(&config, instance.memory.data(), instance.memory.size() - 1,
                       &instance.denoiser) == SOTTOVOCE_TOO_SMALL);
  CHECK(sottovoce_process(nullptr, &sample, &sample, &sample, 1) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(sottovoce_process(denoiser, &sample, nullptr, &sample, 1) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(sottovoce_process(denoiser, nullptr, nullptr, nullptr, 0) == SOTTOVOCE_OK);
  CHECK(sottovoce_flush(denoiser, nullptr) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(sottovoce_set_max_attenuation(denoiser, -1) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(sottovoce_set_max_attenuation(denoiser, std::nanf("")) == SOTTOVOCE_BAD_ARGUMENT);
  CHECK(sottovoce_save(denoiser, &sample, sizeof sample) == SOTTOVOCE_TOO_SMALL);

  Floats same = noise(20000, 4);
  CHECK(sottovoce_process(denoiser, same.data(), same.data(), same.data(), same.size()) ==
        SOTTOVOCE_IDENTICAL_CHANNELS);
}

TEST_CASE("a state is refused if damaged or foreign, and survived if it is nonsense") {
  const Scene scene(16000);
  const Instance instance;
  instance.run(scene);
  const std::vector<std::byte> good = instance.save();
  const auto restore = [](const Instance& into, const std::vector<std::byte>& saved) {
    return sottovoce_restore(into.denoiser, saved.data(), saved.size());
  };
  std::vector<std::byte> saved = good;
  saved[good.size() / 2] ^= std::byte{1};
  CHECK(restore(instance, saved) == SOTTOVOCE_BAD_STATE);
  CHECK(restore(instance, {good.begin(), good.end() - 1}) == SOTTOVOCE_BAD_STATE);
  CHECK(restore(Instance({16001, 0, nullptr, 0}), good) == SOTTOVOCE_FOREIGN_STATE);
  CHECK(instance.save() == good);

  std::mt19937 random(5);
  for (int trial = 0; trial < 10; ++trial) {
    saved = good;
    for (std::size_t i = 16; i < saved.size(); i += 1 + random() % (1 << trial)) {
      saved[i] = static_cast<std::byte>(random());
    }
    write_word(&saved[saved.size() - 4], checksum(saved.data(), saved.size() - 4));
    REQUIRE(restore(instance, saved) == SOTTOVOCE_OK);
    const Floats out = instance.run(Scene(2000));
    CHECK(std::all_of(out.begin(), out.end(), [](float sample) { return std::isfinite(sample); }));
  }
}

}  // namespace
}  // namespace sottovoce::stream
