// The assumptions leave room for a whole job of two tiles with traffic both ways, and for one that fails and stops.
always @* if (aresetn) begin
    cover (engine.jobs.finish && engine.job.last_tile_x == 1 && rs >= 2 && bs >= 2 && engine.job.src_reuse);
    cover (engine.jobs.halt && engine.jobs.fault == 2);
end
