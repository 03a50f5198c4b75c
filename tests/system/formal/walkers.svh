// The walkers keep the order that the proofs of the buffers assume.
`include "order.svh"

// The exporter's rows lie in its buffer, as they do in any job that the driver accepts.
function fits(input [2:0] bytes, input rows);
    fits = engine.job.dst_skip[2:0] + bytes < 8 && engine.job.dst_skip[3] + rows < 2;
endfunction

always @* if (is_active) begin
    assume (fits(engine.job.dst_span_x, engine.job.dst_span_y));
    assume (fits(engine.job.dst_last_span_x, engine.job.dst_last_span_y));
    assert (is_in_order);
    cover (imported == 2 && exported == 2);
end

`include "walkers_invariants.svh"
