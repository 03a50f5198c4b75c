// The harness leaves room for a whole job of two tiles with traffic both ways, and for one that fails and stops.
always @* if (aresetn) begin
    job_finishes: cover (engine.jobs.finish && engine.job.last_tile_x == 1 && rs >= 2 && bs >= 2 && engine.job.src_reuse);
    job_fails: cover (engine.jobs.halt && engine.jobs.fault == 2);
`ifdef FULL
    // With nothing left out of the engine, a patch of the second input gets from the bus to its buffer.
    patch_arrives: cover (`REALIGNER.out_valid && `REALIGNER.out_is_patch && `REALIGNER.out_lanes && `INPUT_OF(`REALIGNER.out) == 1);
`endif
end
