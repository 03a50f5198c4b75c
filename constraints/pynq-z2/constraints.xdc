# The engine uses no pin of the fabric, and the processor's block constrains its clock.
set_property CFGBVS VCCO [current_design]
set_property CONFIG_VOLTAGE 3.3 [current_design]
