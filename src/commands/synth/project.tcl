# Builds the bitstream: vivado -mode batch -source project.tcl
# The board's system.tcl joins the engine to the rest, with the variables and procedures of this file.

# VARIABLES

# configure CELL PROPERTY VALUE...
proc configure {cell args} {
    set properties {}
    foreach {property value} $args {
        lappend properties CONFIG.$property $value
    }
    set_property -dict $properties [get_bd_cells $cell]
}

# add_ip CELL IP [PROPERTY VALUE]...: with no version named, Vivado takes its own.
proc add_ip {cell ip args} {
    create_bd_cell -type ip -vlnv xilinx.com:ip:$ip $cell
    if {[llength $args]} {
        configure $cell {*}$args
    }
}

proc connect {driver args} {
    foreach load $args {
        connect_bd_net [get_bd_pins $driver] [get_bd_pins $load]
    }
}

proc connect_bus {manager subordinate} {
    connect_bd_intf_net [get_bd_intf_pins $manager] [get_bd_intf_pins $subordinate]
}

proc map {space segment offset bytes} {
    assign_bd_address -offset $offset -range $bytes \
        -target_address_space [get_bd_addr_spaces $space] [get_bd_addr_segs $segment] -force
}

# Adds the cell `engine`. A SmartConnect on each of its ports adapts the width and the version of AXI.
proc attach_engine {clock resetn host memory} {
    create_bd_cell -type module -reference $::name engine
    foreach {cell manager subordinate} [list to_registers $host engine/s_axil to_memory engine/m_axi $memory] {
        add_ip $cell smartconnect NUM_SI 1 NUM_MI 1
        connect_bus $manager $cell/S00_AXI
        connect_bus $cell/M00_AXI $subordinate
    }
    connect $clock engine/aclk to_registers/aclk to_memory/aclk
    connect $resetn engine/aresetn to_registers/aresetn to_memory/aresetn
}

cd [file dirname [file normalize [info script]]]
create_project -force $name vivado -part $part
if {$board_part ne ""} {
    set found [get_board_parts -quiet -latest_file_version $board_part:*]
    if {![llength $found]} {
        error "ERROR: Vivado has no files for $board_part. Install them from Tools, Vivado Store, Boards."
    }
    set_property board_part [lindex $found 0] [current_project]
}
add_files -norecurse $sources
if {[llength $constraints]} {
    add_files -fileset constrs_1 -norecurse $constraints
}

create_bd_design ${name}_system
source system.tcl
validate_bd_design
save_bd_design
add_files -norecurse [list [make_wrapper -top -files [get_files ${name}_system.bd]]]
set_property top ${name}_system_wrapper [current_fileset]

launch_runs impl_1 -jobs 4
wait_on_run impl_1
if {[get_property PROGRESS [get_runs impl_1]] ne "100%"} {
    error "ERROR: Vivado could not implement the design. The logs are in vivado/$name.runs."
}
open_run impl_1
report_utilization -hierarchical -file utilization.txt
report_timing_summary -file timing.txt
foreach {kind flag} {setup -setup hold -hold} {
    set path [get_timing_paths $flag -max_paths 1 -nworst 1]
    if {[get_property SLACK $path] < 0} {
        error "ERROR: The design misses its $kind time by [expr {-[get_property SLACK $path]}] ns, from\
            [get_property STARTPOINT_PIN $path] to [get_property ENDPOINT_PIN $path], so no bitstream was made.\
            See timing.txt, and add a register there or lower bus.clock_mhz in a board of your own."
    }
}
write_bitstream -force $name.bit
