// The least that keeps an engine busy: a clock loop, and a memory with no contents, no latency and no checks.
// Its arguments are register offsets and values. It prints the cycles a second of the job that they start.

#include <chrono>
#include <cstdint>
#include <cstdio>
#include <cstdlib>

extern "C" void* dut_open(uint64_t seed, const uint8_t* noise, size_t variables, bool is_silent, void* find_file,
                          void* files, const char* wave);
extern "C" void* dut_port(void* dut, size_t index);
extern "C" uint8_t dut_cycle(void* dut);

int main(int argc, char** argv) {
    // Every variable starts as random bits.
    static const uint8_t noise[1 << 16] = {};
    void* dut = dut_open(1, noise, sizeof noise, false, nullptr, nullptr, nullptr);
    size_t ports = 0;
#define PORT(bits, name) uint##bits##_t& name = *static_cast<uint##bits##_t*>(dut_port(dut, ports++))
    PORT(8, aresetn); PORT(8, irq); PORT(16, offset); PORT(8, has_offset); PORT(32, value); PORT(8, strobes);
    PORT(8, has_value); PORT(8, is_written); PORT(8, bready); PORT(8, reads_register);
    PORT(8, arvalid); PORT(8, arready); PORT(8, arlen); PORT(8, rvalid); PORT(8, rlast); PORT(8, rresp); PORT(64, rdata);
    PORT(8, awready); PORT(8, wvalid); PORT(8, wready); PORT(8, wlast); PORT(8, bvalid); PORT(8, bresp);

    aresetn = has_offset = has_value = reads_register = arready = rvalid = rresp = bvalid = bresp = 0;
    bready = awready = wready = 1;
    strobes = 0xf;
    for (int cycle = 0; cycle < 8; cycle++) dut_cycle(dut);
    aresetn = 1;
    for (int argument = 1; argument + 1 < argc; argument += 2) {
        offset = atol(argv[argument]);
        value = atol(argv[argument + 1]);
        for (has_offset = has_value = 1; !is_written;) dut_cycle(dut);
        has_offset = has_value = 0;
        dut_cycle(dut);
    }

    const auto start = std::chrono::steady_clock::now();
    uint64_t cycles = 0;
    for (int beats_left = 0; !irq; cycles++) {
        rvalid = beats_left > 0;
        rlast = beats_left == 1;
        rdata = cycles * 0x9e3779b97f4a7c15;
        beats_left -= rvalid;
        arready = beats_left == 0;
        if (arvalid && arready) beats_left = arlen + 1;
        const bool ends_write = wvalid && wlast;
        dut_cycle(dut);
        bvalid = ends_write;
    }
    printf("%.0f\n", cycles / std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}
