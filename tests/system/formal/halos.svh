// The FIFOs of halo reuse are written without a look at their ready, and have room: in any number of bands, of any
// number of tiles, at any alignment and pitch.

// The descriptor of each input. A span is a size less one, and a limit is the last position in the tensor.
wire [INPUTS-1:0] reuses = `PER_INPUT(engine.job, _reuse), is_outside = `PER_INPUT(engine.job, _outside);
wire [INPUTS-1:0][4:0] start_x = `PER_INPUT(engine.job, _start_x), step_x = `PER_INPUT(engine.job, _step_x);
wire [INPUTS-1:0][3:0] span_x = `PER_INPUT(engine.job, _span_x), last_span_x = `PER_INPUT(engine.job, _last_span_x);
wire [INPUTS-1:0][3:0] overlap = `PER_INPUT(engine.job, _overlap);
wire [INPUTS-1:0][1:0] start_y = `PER_INPUT(engine.job, _start_y), step_y = `PER_INPUT(engine.job, _step_y);
wire [INPUTS-1:0] span_y = `PER_INPUT(engine.job, _span_y), last_span_y = `PER_INPUT(engine.job, _last_span_y);
wire [INPUTS-1:0] mirror_span_y = `IF_FULL(`PER_INPUT(engine.job, _mirror_span_y), 0);
wire [INPUTS-1:0][7:0] limit_x = `PER_INPUT(engine.job, _limit_x), limit_y = `PER_INPUT(engine.job, _limit_y);
wire [INPUTS-1:0][31:0] jump_x = `PER_INPUT(engine.job, _jump_x), pitch_y = `PER_INPUT(engine.job, _pitch_y);
wire [7:0] last_tile_x = engine.job.last_tile_x, last_tile_y = engine.job.last_tile_y;

// Where the rows of the walker's current tile start, halo included.
wire [INPUTS-1:0][`IF_FULL(9, 8):0] walker_x = `PER_INPUT(`TILES, _position_x), walker_y = `PER_INPUT(`TILES, _position_y);

// A tile takes what the one before left only if the descriptor's fields agree, as the driver's do. x is innermost.
for (genvar i = 0; i < INPUTS; i++) always @* if (is_active) begin
    assume (engine.job.inner_axes_x == 0 && engine.job.inner_axes_y == 1);
    // Tiles are 1 to 8 bytes wide and have a halo of 1 on each side. The last of a band may be narrower.
    assume (step_x[i] >= 1 && step_x[i] <= 8 && jump_x[i] == step_x[i] && overlap[i] == 2);
    assume (span_x[i] == step_x[i] + 1 && last_span_x[i] >= 2 && last_span_x[i] <= span_x[i]);
    // The first halo is padding, or the job covers a region of a larger tensor. There is no halo on y.
    assume ((&start_x[i] || start_x[i] == 0) && start_y[i] == 0 && mirror_span_y[i] == 0);
    // Every tile's first element lies in the tensor, so only the last of a band overhangs it on the right.
    // Said of the descriptor, this would take a multiplier, which solvers are slow on.
    if (`TILES.step_valid || `TILES.step_taken) begin
        assume (11'($signed(walker_x[i])) + (`TILES.is_last_x ? 11'd1 : 11'(span_x[i])) <= 11'(limit_x[i]));
        assume (walker_y[i] <= limit_y[i]);
    end
end

// What one of the realigner's micro-ops takes from the FIFOs and leaves in them: a bit for each.
localparam HEAD = 1, TAIL = 0;
`define TAKES(uop) {uop``_preloads, uop``_takes_tail}
`define LEAVES(uop) {uop``_leaves_head || uop``_passes_head_on, uop``_leaves_tail}
wire [1:0] takes = `TAKES(engine.importer.issue);

always @* if (is_active) begin
    if (`HALOS.keeps_head) heads_have_room: assert (`HALOS.heads.slots_has_room);
    if (`HALOS.keeps_tail) tails_have_room: assert (`HALOS.tails.slots_has_room);
end

`ifdef WITH_INVARIANTS
`include "halos_invariants.svh"
`endif
`ifdef COVER
`include "halos_cover.svh"
`endif
