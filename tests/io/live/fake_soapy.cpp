// A SoapySDR driver without a radio. Sample n is (n % 251 - 125, n % 241 - 120), and its arguments
// are: format, log (a file for its settings), timed, lose (samples, after 40000) and fail.
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <cmath>
#include <fstream>
#include <thread>

class Fake : public SoapySDR::Device {
    SoapySDR::Kwargs arguments;
    double rate = 1e6, frequency = 100e6;
    long long next = 0;
    bool has_lost = false;

    template <typename Number> void fill(void *buffer, size_t count) {
        auto *numbers = static_cast<Number *>(buffer);
        for (size_t i = 0; i < count; i++, next++) {
            *numbers++ = static_cast<Number>(next % 251 - 125);
            *numbers++ = static_cast<Number>(next % 241 - 120);
        }
    }

  public:
    explicit Fake(const SoapySDR::Kwargs &given) : arguments(given) {
    }
    void setSampleRate(int, size_t, double wanted) override {
        rate = std::round(wanted / 1000) * 1000;
    }
    double getSampleRate(int, size_t) const override {
        return rate;
    }
    void setFrequency(int, size_t, double wanted, const SoapySDR::Kwargs &) override {
        frequency = wanted;
    }
    double getFrequency(int, size_t) const override {
        return frequency;
    }
    void setGain(int, size_t, double gain) override {
        std::ofstream(arguments["log"]) << gain;
    }
    std::string getNativeStreamFormat(int, size_t, double &) const override {
        return arguments.at("format");
    }
    SoapySDR::Stream *setupStream(int, const std::string &format, const std::vector<size_t> &,
                                  const SoapySDR::Kwargs &) override {
        arguments["format"] = format;
        return reinterpret_cast<SoapySDR::Stream *>(this);
    }
    int activateStream(SoapySDR::Stream *, int, long long, size_t) override {
        return 0;
    }
    int readStream(SoapySDR::Stream *, void *const *buffers, size_t most, int &flags,
                   long long &nanoseconds, long) override {
        std::this_thread::sleep_for(std::chrono::microseconds(200));
        if (next == 40000 && !has_lost && arguments.count("lose")) {
            has_lost = true;
            next += std::stoll(arguments["lose"]);
            return SOAPY_SDR_OVERFLOW;
        }
        if (next >= 100000 && arguments.count("fail"))
            return SOAPY_SDR_STREAM_ERROR;
        size_t count = std::min<size_t>(most, 1000);
        flags = arguments.count("timed") ? SOAPY_SDR_HAS_TIME : 0;
        nanoseconds = 1700000000000000000 + std::llround(1e9 * static_cast<double>(next) / rate);
        const std::string &format = arguments["format"];
        if (format == "CS8")
            fill<int8_t>(buffers[0], count);
        else if (format == "CS16")
            fill<int16_t>(buffers[0], count);
        else
            fill<float>(buffers[0], count);
        return static_cast<int>(count);
    }
};

static SoapySDR::Registry registry(
    "fake", [](const SoapySDR::Kwargs &given) { return SoapySDR::KwargsList{given}; },
    [](const SoapySDR::Kwargs &given) -> SoapySDR::Device * { return new Fake(given); },
    SOAPY_SDR_ABI_VERSION);
