// The walkers keep the order that the proofs of the buffers assume.
`include "order.svh"

// The exporter's rows lie in its buffer, as they do in any job that the driver accepts.
function fits(input [2:0] bytes, input rows);
    fits = engine.job.dst_skip[2:0] + bytes < 8 && engine.job.dst_skip[3] + rows < 2;
endfunction

`ifdef FULL
// A patch is an element that mirroring repeats. As a tile's last word, it is what hands the buffer on.
wire patch_ends_tile = imports && engine.importer.uop_is_patch && engine.importer.uop_ends_tile;
`endif

always @* if (is_active) begin
    assume (fits(engine.job.dst_span_x, engine.job.dst_span_y));
    assume (fits(engine.job.dst_last_span_x, engine.job.dst_last_span_y));
    imports_are_in_turn: assert (import_is_in_turn);
    exports_are_in_turn: assert (export_is_in_turn);
    exported_words_rise: assert (export_rises);

    two_tiles_each_way: cover (imported[0] == 2 && imported[INPUTS-1] == 2 && exported == 2);
`ifdef FULL
    reflect_patch_ends_tile: cover (patch_ends_tile && uop_input == 0);
    edge_patch_ends_tile: cover (patch_ends_tile && uop_input == 1);
    row_is_mirrored: cover (`ROWS.axis1_folding_valid && `ROWS.axis1_folded_loads && !`ROWS.axis1_folding_is_outside && `ROWS.axis1_folding_correction != 0);
`endif
end

`ifdef WITH_INVARIANTS
`include "walkers_invariants.svh"
`endif
