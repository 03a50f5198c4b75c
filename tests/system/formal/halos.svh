// The FIFOs of halo reuse have room, in a band of three tiles of any width, at any alignment and pitch.
reg [2:0] cycles = 0;
always @(posedge aclk) if (aresetn && cycles < 7) cycles <= cycles + 1;

`define JOB engine.job
always @* begin
    assume (engine.jobs.finished == 0 && !engine.jobs.has_failed && (cycles < 7 || is_active));
    if (is_active) begin
        assume (`JOB.src_reuse && !`JOB.src_outside && `JOB.inner_axes_x == 0 && `JOB.inner_axes_y == 1);
        assume (`JOB.last_tile_x == 2 && `JOB.last_tile_y == 0 && &`JOB.src_limit_x && &`JOB.src_limit_y);
        assume (`JOB.src_step_x >= 1 && `JOB.src_step_x <= 8 && `JOB.src_jump_x == `JOB.src_step_x);
        assume (`JOB.src_span_x == `JOB.src_step_x + 1 && `JOB.src_last_span_x == `JOB.src_span_x);
        assume (&`JOB.src_start_x && `JOB.src_overlap == 2);
        assume (`JOB.src_start_y == 0 && `JOB.src_span_y == 1 && `JOB.src_last_span_y == 1);
        if (engine.importer.halos.leaves_head) heads_have_room: assert (engine.importer.halos.heads.slots_has_room);
        if (engine.importer.halos.leaves_tail) tails_have_room: assert (engine.importer.halos.tails.slots_has_room);
        cover (engine.importer.cleared_valid && engine.importer.cleared_ends_tile && engine.importer.cleared_tag_turn == 2);
    end
end
