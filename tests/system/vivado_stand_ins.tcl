# Runs a project's script with stand-ins for Vivado's commands. Each call is printed, its words parted by tabs.
# A query returns what it was asked for, so that a call shows the names that it was given.

foreach command {
    add_files apply_bd_automation assign_bd_address connect_bd_intf_net connect_bd_net create_bd_cell create_bd_design
    create_project current_design current_fileset current_project get_bd_addr_segs get_bd_addr_spaces get_bd_cells
    get_bd_intf_pins get_bd_pins get_board_parts get_files get_runs get_timing_paths launch_runs
    make_bd_intf_pins_external make_bd_pins_external make_wrapper open_run report_timing_summary report_utilization
    save_bd_design set_property validate_bd_design wait_on_run write_bitstream
} {
    interp alias {} $command {} record $command
}

proc record {args} {
    puts [join $args \t]
    switch [lindex $args 0] {
        add_files { foreach path [lindex $args end] { if {[string match *.xdc $path]} { source $path } } }
        write_bitstream { close [open [lindex $args end] w] }
    }
    return [lindex $args end]
}

proc get_property {property object} {
    return [dict get [list PROGRESS 100% SLACK $::env(SLACK) STARTPOINT_PIN here ENDPOINT_PIN there] $property]
}

source [lindex $argv end]
