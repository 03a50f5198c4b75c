// Invariants that several proofs need.

// Declares `count`, the slots of a ring that are claimed.
`define RING(count, ring, depth) \
    wire [$clog2(depth)-1:0] count``_apart = ring``_tail - ring``_head; \
    wire [4:0] count = ring``_has_room ? count``_apart : depth; \
    always @* begin \
        assert (ring``_after_tail == $clog2(depth)'(ring``_tail + 1)); \
        assert (ring``_after_head == $clog2(depth)'(ring``_head + 1)); \
        assert (ring``_has_room || count``_apart == 0); \
        assert (ring``_has_item == (count != 0)); \
    end

// A row as the importer's FIFO of transfers stores it.
typedef struct packed {
    logic reuse_keeps, reuse_takes, ends_tile;
`ifdef FULL
    logic is_patch;
`endif
    logic is_blank;
    logic [1:0] source_lane, last_word;
    logic [3:0] last_byte, first_byte;
    logic [2:0] buffer_word;
    logic [1:0] number;
`ifdef FULL
    logic operand;
`endif
} transfer_t;

// The importer's walker offers each input's tile in turn, and then takes its step.
wire offered_input = `IF_FULL(`TILES.operand, 0);

// A walker offers a step, has had it taken, or settles on the next.
`define ONE_STEP(walker) assert (2'(walker.step_valid + walker.step_taken + walker.step_settling) <= 1);

always @* assert (aresetn && (engine.jobs.is_running || engine.jobs.is_idle));
