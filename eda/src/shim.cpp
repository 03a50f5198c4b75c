// The C interface of a Verilated module. `ports.h` defines CLOCK and PORTS.

#include "Vdut.h"
#include "ports.h"
#include "verilated.h"
#if VM_TRACE
#include "verilated_vcd_c.h"
#endif
#if VM_COVERAGE
#include "verilated_cov.h"
#endif

namespace {
struct Instance {
    VerilatedContext context;
    std::unique_ptr<Vdut> dut;
    std::string record;
#if VM_TRACE
    VerilatedVcdC wave;
#endif

    void half_cycle(bool clock) {
        dut->CLOCK = clock;
        dut->eval();
#if VM_TRACE
        wave.dump(context.time());
#endif
        context.timeInc(5000);
    }
};
}  // namespace

// Verilator only warns of a memory file that it cannot read, and would go on without it.
void vl_warn(const char* file, int line, const char*, const char* message) {
    fprintf(stderr, "%s:%d: %s\n", file ? file : "", line, message);
    if (strstr(message, "file not found")) Verilated::threadContextp()->gotFinish(true);
}

#define EXPORT extern "C" __attribute__((visibility("default")))

// `record` is the file for the waveform or the coverage, in a build that has either.
EXPORT Instance* dut_open(int seed, const char* record) {
    auto* instance = new Instance;
    instance->record = record ? record : "";
    auto& context = instance->context;
    context.threads(1);
    context.fatalOnError(false);
    // Whatever has no reset starts as noise, RAMs included.
    context.randReset(2);
    context.randSeed(seed);
#if VM_TRACE
    context.traceEverOn(true);
#endif
    instance->dut = std::make_unique<Vdut>(&context, "TOP");
#if VM_TRACE
    instance->dut->trace(&instance->wave, 99);
    instance->wave.open(record);
#endif
    return instance;
}

EXPORT void* dut_port(Instance* instance, size_t index) {
    Vdut& dut = *instance->dut;
    void* ports[] = {PORTS};
    return ports[index];
}

// Returns whether the Verilog has called $finish, $stop or $fatal.
EXPORT bool dut_cycle(Instance* instance) {
    Verilated::threadContextp(&instance->context);
    instance->half_cycle(false);
    instance->half_cycle(true);
    return instance->context.gotFinish();
}

EXPORT void dut_close(Instance* instance) {
    Verilated::threadContextp(&instance->context);
    instance->dut->final();
#if VM_COVERAGE
    instance->context.coveragep()->write(instance->record.c_str());
#endif
    delete instance;
}
