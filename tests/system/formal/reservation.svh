// The FIFO before W is written without a look at its ready, and has room because each beat reserves its slot.
// In these small engines the limit on open bursts would be enough by itself, so this proof does without that limit.
always @* if (aresetn && engine.exporter.write_behind_in_valid) write_behind_has_room: assert (engine.exporter.write_behind.slots_has_room);
