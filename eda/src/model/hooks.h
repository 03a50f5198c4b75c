// What Verilator's C++ calls in place of parts of its own library. It is included before that C++.

#include <time.h>

#include "verilated.h"

namespace tilewright {

// `instance.rs` and `memory_file.rs` know these three too.
enum Noise : uint8_t { RANDOM, INVERTED, ZEROS };
enum Stop : uint8_t { RUNNING, ASSERTION, ENDLESS_LOOP, COMBINATIONAL_LOOP, ERROR };
struct Memory {
    bool is_hex;
    uint32_t bits;
    uint64_t lowest, highest, start, end;
};

struct Simulation {
    // For each variable of the model, what it starts as.
    std::vector<Noise> noise;
    uint64_t noise_state, random_state;
    // Turns the name that the Verilog gives into a path. `memory` is null for $fopen. Null stops the simulation.
    const char* (*find_file)(void* files, const char* name, const Memory* memory);
    void* files;
    // It prints nothing and writes no file.
    bool is_silent;
    // Before a reset has taken effect, assertions and messages are about noise.
    bool checks_enabled = true;
    uint64_t iterations = 0;
    int open_calls = 0;
    double loop_start;
    Stop stop = RUNNING;
    std::string reason;
};

// The one that this thread is evaluating.
static thread_local Simulation* current;

// Leaves an evaluation that cannot go on.
struct Unwind {};

inline void stop(Stop kind, const char* file, int line, const std::string& what) {
    if (current->stop != RUNNING) return;
    current->stop = kind;
    current->reason = file && *file ? std::string(file) + ":" + std::to_string(line) + ": " + what : what;
}

inline void stop_if_enabled(const char* what, const char* file, int line, ...) {
    if (current->checks_enabled) stop(ASSERTION, file, line, what);
}

// SplitMix64.
inline uint64_t draw(uint64_t& state) {
    uint64_t bits = state += 0x9e3779b97f4a7c15;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
}

// Every variable draws, whatever it starts as, so that each gets the same random bits in every simulation of a seed.
inline QData noise_Q(int variable, int bits, ...) {
    const uint64_t drawn = draw(current->noise_state), choices[] = {drawn, ~drawn, 0};
    return choices[current->noise[variable]] & VL_MASK_Q(bits);
}

inline IData noise_I(int variable, int bits, ...) { return noise_Q(variable, bits); }

template <typename Wide, typename... Ignored>
Wide& noise_W(int variable, int bits, Wide& wide, Ignored...) {
    for (int word = 0; 32 * word < bits; ++word) wide[word] = noise_I(variable, std::min(32, bits - 32 * word));
    return wide;
}

// Counts an iteration of a loop. The thread's own time is used, so that a busy machine changes nothing.
inline void count_iteration() {
    constexpr uint64_t ITERATIONS_PER_CHECK = 1 << 12;
    if (++current->iterations % ITERATIONS_PER_CHECK) return;
    timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    const double now = time.tv_sec + 1e-9 * time.tv_nsec;
    if (current->iterations == ITERATIONS_PER_CHECK) current->loop_start = now;
    if (now - current->loop_start < LOOP_SECONDS) return;
    stop(ENDLESS_LOOP, nullptr, 0, "");
    throw Unwind{};
}

// Lives as long as a call of a function, and stops a recursion before the stack does.
struct Call {
    Call() {
        count_iteration();
        if (++current->open_calls < 2000) return;
        stop(ERROR, nullptr, 0, "a function of the kernel calls itself without end, in a loop 2000 calls deep");
        throw Unwind{};
    }
    ~Call() { --current->open_calls; }
};

// Verilator divides by zero to get 0. Verilog gets X, and each synthesizer something of its own.
template <typename Operation, typename Dividend, typename Divisor>
auto divide(Operation operation, int bits, Dividend dividend, Divisor divisor) {
    const auto result = operation(dividend, divisor);
    return divisor ? result : decltype(result)(noise_Q(1, bits));
}

inline std::string find(const std::string& name, const Memory* memory) {
    if (const char* path = current->find_file(current->files, name.c_str(), memory)) return path;
    stop(ERROR, nullptr, 0, name);
    throw Unwind{};
}

inline void read_memory(bool is_hex, int bits, QData depth, int lowest, const std::string& name, void* words,
                        QData start, QData end) {
    const Memory memory{is_hex, uint32_t(bits), QData(lowest), lowest + depth - 1, start, end};
    VL_READMEM_N(is_hex, bits, depth, lowest, find(name, &memory), words, start, end);
}

// An associative array has no bounds.
template <typename Array>
void read_memory(bool is_hex, int bits, const std::string& name, Array& words, QData start, QData end) {
    const Memory memory{is_hex, uint32_t(bits), 0, ~0ULL, start, end};
    VL_READMEM_N(is_hex, bits, find(name, &memory), words, start, end);
}

// The name without the number of its call, which `file_calls.rs` puts before it.
inline std::string written(const std::string& name) {
    return current->is_silent ? "/dev/null" : name.substr(name.find(':') + 1);
}

inline bool prints() { return current->checks_enabled && !current->is_silent; }

inline IData open(const std::string& name, const std::string& mode) {
    const bool only_reads = mode[0] == 'r' && mode.find('+') == std::string::npos;
    const IData descriptor = VL_FOPEN_NN(only_reads ? find(name, nullptr) : written(name), mode);
    // A kernel may be ready for this, and few are.
    if (!descriptor && prints()) fprintf(stderr, "warning: $fopen cannot open \"%s\"\n", written(name).c_str());
    return descriptor;
}

}  // namespace tilewright

#ifdef __clang__
#define TILEWRIGHT_UNOPTIMIZED __attribute__((cold, optnone))
#else
#define TILEWRIGHT_UNOPTIMIZED __attribute__((cold, optimize("O0")))
#endif
#define TILEWRIGHT_DIVIDE(operation, bits, ...) \
    tilewright::divide([](auto dividend, auto divisor) { return operation(bits, dividend, divisor); }, bits, __VA_ARGS__)
#define VL_READMEM_N tilewright::read_memory
#define VL_FOPEN_NN tilewright::open
#define VL_FOPEN_MCD_N(...) VL_FOPEN_MCD_N(tilewright::written(__VA_ARGS__))
#define VL_WRITEMEM_N(...) (tilewright::prints() ? VL_WRITEMEM_N(__VA_ARGS__) : void())
#define VL_WRITEF(...) (tilewright::prints() ? VL_WRITEF(__VA_ARGS__) : void())
#define VL_WRITEF_NX(...) (tilewright::prints() ? VL_WRITEF_NX(__VA_ARGS__) : void())
#define VL_FWRITEF(...) (tilewright::prints() ? VL_FWRITEF(__VA_ARGS__) : void())
#define VL_FWRITEF_NX(...) (tilewright::prints() ? VL_FWRITEF_NX(__VA_ARGS__) : void())
#define VL_PRINTF_MT(...) (tilewright::prints() ? VL_PRINTF_MT(__VA_ARGS__) : void())
#define VL_FINISH_MT(...) tilewright::stop_if_enabled("the kernel called $finish", __VA_ARGS__)
#define VL_STOP_MT(...) \
    tilewright::stop_if_enabled("an assertion of the kernel failed, or it called $error, $fatal or $stop", __VA_ARGS__)
// Verilator keeps the state of $random with the thread, and a simulation moves between threads.
#define VL_RANDOM_I() IData(tilewright::draw(tilewright::current->random_state))
#define VL_RANDOM_Q() QData(tilewright::draw(tilewright::current->random_state))
#define VL_URANDOM_RANGE_I(a, b) \
    IData(std::min<QData>(a, b) + VL_RANDOM_Q() % (std::max<QData>(a, b) - std::min<QData>(a, b) + 1))
