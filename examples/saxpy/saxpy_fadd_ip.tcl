# Vitis HLS writes a script like this for each core. Tilewright reads it to make its model.
create_ip -name floating_point -vendor xilinx.com -library ip -module_name saxpy_fadd_ip
set_property -dict [list \
    CONFIG.operation_type Add_Subtract \
    CONFIG.add_sub_value Add \
    CONFIG.a_precision_type Single \
    CONFIG.flow_control NonBlocking \
    CONFIG.has_aclken true \
    CONFIG.maximum_latency false \
    CONFIG.c_latency 7 \
] [get_ips saxpy_fadd_ip]
