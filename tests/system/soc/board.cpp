// Clocks the simulated system, with its serial line on the terminal that is open as standard input.
// It prints each change of the SDRAM's enable and owner, and each command while the host is the owner.
// Its argument is the cycles in a bit.

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>

#include "Vsimulated.h"

int main(int, char** arguments) {
    const long bit_cycles = atol(arguments[1]);
    fcntl(0, F_SETFL, O_NONBLOCK);
    Vsimulated system;
    system.serial_rx = 1;
    // Each holds a frame: a start bit, eight bits of data and a stop bit.
    unsigned sent = 0, received = 0, last_state = 0x20;
    long next_sample = -1, samples = 0;
    for (long cycle = 0;; cycle++) {
        if (cycle % bit_cycles == 0 && cycle > 1000) {
            unsigned char byte;
            if (sent == 0 && read(0, &byte, 1) == 1) sent = 0x200 | byte << 1;
            system.serial_rx = sent == 0 || (sent & 1);
            sent >>= 1;
        }
        if (next_sample < 0 && !system.serial_tx && cycle > 1000) next_sample = cycle + bit_cycles / 2, samples = 0;
        if (cycle == next_sample) {
            received = received >> 1 | system.serial_tx << 9;
            next_sample = ++samples < 10 ? cycle + bit_cycles : -1;
            unsigned char byte = received >> 1;
            if (samples == 10 && write(0, &byte, 1) != 1) return 1;
        }

        system.oscillator = 0;
        system.eval();
        system.oscillator = 1;
        system.eval();

        const unsigned is_hardware = system.probe & 0x20, state = is_hardware ? 0x20 : system.probe & 0x30;
        if (state != last_state || (!is_hardware && (system.probe & 1))) {
            printf("%u\n", is_hardware ? 0x20 : system.probe);
            fflush(stdout);
        }
        last_state = state;
    }
}
