// The C interface of a Verilated module. It follows `hooks.h`, and `ports.h` defines CLOCK and PORTS.

#include "Vdut.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {
struct Instance : tilewright::Simulation {
    VerilatedContext context;
    std::unique_ptr<Vdut> dut;
    std::string record;
#if VM_TRACE
    VerilatedVcdC wave;
#endif

    void enter() {
        Verilated::threadContextp(&context);
        tilewright::current = this;
        iterations = 0;
    }

    void half_cycle(bool clock) {
        dut->CLOCK = clock;
        dut->eval();
#if VM_TRACE
        if (wave.isOpen()) wave.dump(context.time());
#endif
        context.timeInc(5000);
    }
};
}  // namespace

// Verilator's own would abort the process.
void vl_fatal(const char* file, int line, const char*, const char* message) {
    const bool never_settles = strstr(message, "converge");
    tilewright::stop(never_settles ? tilewright::COMBINATIONAL_LOOP : tilewright::ERROR, file, line, message);
    throw tilewright::Unwind{};
}

// A memory file has been checked by the time Verilator reads it, and a short one is no fault in itself.
void vl_warn(const char* file, int line, const char*, const char* message) {
    if (tilewright::prints() && !strstr(message, "$readmem")) fprintf(stderr, "%s:%d: %s\n", file, line, message);
}

#define EXPORT extern "C" __attribute__((visibility("default")))

// `record` is the file for the waveform or the coverage, in a build that has either.
EXPORT Instance* dut_open(uint64_t seed, const tilewright::Noise* noise, size_t variables, bool is_silent,
                          decltype(Instance::find_file) find_file, void* files, const char* record) {
    auto* instance = new Instance;
    instance->noise.assign(noise, noise + variables);
    instance->noise_state = seed;
    instance->random_state = ~seed;
    instance->is_silent = is_silent;
    instance->find_file = find_file;
    instance->files = files;
    instance->record = record ? record : "";
    instance->enter();
    instance->context.threads(1);
    // Variable 0 stands for what Verilator's library fills in: the x digits of a memory file.
    instance->context.randReset(noise[0] == tilewright::RANDOM);
#if VM_TRACE
    instance->context.traceEverOn(true);
#endif
    instance->dut = std::make_unique<Vdut>(&instance->context, "TOP");
#if VM_TRACE
    instance->dut->trace(&instance->wave, 99);
    if (record) instance->wave.open(record);
#endif
    return instance;
}

EXPORT void* dut_port(Instance* instance, size_t index) {
    Vdut& dut = *instance->dut;
    void* ports[] = {PORTS};
    return ports[index];
}

EXPORT void dut_enable_checks(Instance* instance) { instance->checks_enabled = true; }

// Once it has stopped, it stays so.
EXPORT tilewright::Stop dut_cycle(Instance* instance) {
    if (instance->stop != tilewright::RUNNING) return instance->stop;
    instance->enter();
    try {
        instance->half_cycle(false);
        instance->half_cycle(true);
    } catch (tilewright::Unwind) {
    }
    return instance->stop;
}

EXPORT const char* dut_reason(Instance* instance) { return instance->reason.c_str(); }

EXPORT void dut_close(Instance* instance) {
    instance->enter();
    instance->checks_enabled = true;
    try {
        if (instance->stop <= tilewright::ASSERTION) instance->dut->final();
#if VM_TRACE
        instance->wave.close();
#endif
    } catch (tilewright::Unwind) {
    }
    // A log that the kernel never closes would be cut short until the process ends.
    fflush(nullptr);
#if VM_COVERAGE
    if (!instance->record.empty()) instance->context.coveragep()->write(instance->record.c_str());
#endif
    delete instance;
}
